import noUiSlider from "nouislider";
import "nouislider/dist/nouislider.css";
import { $, expose, root } from "./common/app.js";

root.innerHTML = `<p>Distance</p><div id="distance"></div><p>Price</p><div id="price"></div>`;

function slider(id, start, labels) {
  const handleAttributes = labels.map((label) => ({ "aria-label": label }));
  const made = noUiSlider.create($(`#${id}`), { start, step: 10, range: { min: 0, max: 100 }, handleAttributes });
  expose(id, () => made.get(true));
}
slider("distance", [20], ["Distance"]);
slider("price", [20, 80], ["Lowest price", "Highest price"]);
