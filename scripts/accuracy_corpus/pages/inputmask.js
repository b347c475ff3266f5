import Inputmask from "inputmask";
import { $, expose, root } from "./common/app.js";

const MASKS = {
  Phone: { mask: "(999) 999-9999" },
  Zip: { mask: "99999" },
  Plate: { mask: "AA-999" },
  Expiry: { alias: "datetime", inputFormat: "dd/mm/yyyy" },
};
root.innerHTML = Object.keys(MASKS).map((name) => `<p><label>${name} <input id="${name}"></label>`).join("");
for (const [name, options] of Object.entries(MASKS)) {
  const mask = new Inputmask(options).mask($(`#${name}`));
  expose(name.toLowerCase(), () => mask.unmaskedvalue());
}
