import Cleave from "cleave.js";
import { expose, root } from "../common/app.js";

const FIELDS = {
  Account: { blocks: [4, 4, 4], numericOnly: true },
  Amount: { numeral: true, numeralPositiveOnly: true },
  Time: { time: true, timePattern: ["h", "m"] },
};
root.innerHTML = Object.keys(FIELDS).map((name) => `<p><label>${name} <input id="${name}"></label>`).join("");
for (const [name, options] of Object.entries(FIELDS)) {
  const field = new Cleave(`#${name}`, options);
  expose(name.toLowerCase(), () => field.getRawValue());
}
