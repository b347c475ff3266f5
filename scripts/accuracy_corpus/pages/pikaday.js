import Pikaday from "pikaday";
import "pikaday/css/pikaday.css";
import { $, expose, root } from "./common/app.js";

root.innerHTML = `<p><label>Arrival <input id="arrival"></label><p><label>Departure <input id="departure"></label>`;

const format = (date) => date.toLocaleDateString("sv");
const parse = (text) => new Date(`${text}T00:00`);
for (const [id, limits] of Object.entries({ arrival: {}, departure: { maxDate: parse("2031-03-31") } })) {
  const picker = new Pikaday({ field: $(`#${id}`), defaultDate: parse("2031-03-01"), toString: format, parse, ...limits });
  expose(id, () => picker.toString());
  expose(`${id}Open`, () => picker.isVisible());
}
