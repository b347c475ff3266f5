import "@material/web/button/filled-button.js";
import "@material/web/checkbox/checkbox.js";
import "@material/web/radio/radio.js";
import "@material/web/select/outlined-select.js";
import "@material/web/select/select-option.js";
import "@material/web/slider/slider.js";
import "@material/web/switch/switch.js";
import "@material/web/textfield/outlined-text-field.js";
import { $, COUNTRIES, model, onClick, refuse, root } from "./common/app.js";

const option = (name) => `<md-select-option value="${name}"><span slot="headline">${name}</span></md-select-option>`;
root.innerHTML = `
  <p><md-outlined-text-field id="city" label="City"></md-outlined-text-field>
  <p><md-outlined-select id="country" label="Country">${COUNTRIES.map(option).join("")}</md-outlined-select>
  <p><label><md-checkbox id="gift" aria-label="Gift wrap"></md-checkbox> Gift wrap</label>
  <p><md-switch id="wifi" aria-label="Wi-Fi"></md-switch>
  <p><md-radio id="express" name="post" value="express" aria-label="Express"></md-radio> Express
  <p><md-slider id="volume" aria-label="Volume" value="50"></md-slider>
  <p><md-filled-button id="check">Check address</md-filled-button>`;

root.addEventListener("change", ({ target }) => {
  model[target.id] = target.checked ?? target.selected ?? target.value;
});
onClick("#check", () => {
  refuse();
  Object.assign($("#city"), { error: true, errorText: "We do not deliver there" });
});
