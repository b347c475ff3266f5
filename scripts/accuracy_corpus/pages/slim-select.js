import SlimSelect from "slim-select";
import "slim-select/styles";
import { COUNTRIES, expose, root } from "./common/app.js";

const options = COUNTRIES.map((name) => `<option>${name}</option>`).join("");
root.innerHTML = `
  <p>Country</p><div id="one"><select id="country" aria-label="Country">${options}</select></div>
  <p>Markets</p><div id="many"><select id="markets" aria-label="Markets" multiple>${options}</select></div>`;
for (const id of ["country", "markets"]) {
  const list = new SlimSelect({ select: `#${id}` });
  expose(id, () => list.getSelected());
}
