import AutoNumeric from "autonumeric";
import { expose, root } from "./common/app.js";

const { dollar, euro, integerPos } = AutoNumeric.getPredefinedOptions();
const FIELDS = { Price: dollar, Betrag: euro, Quantity: integerPos, Discount: { minimumValue: 0, maximumValue: 50 } };
root.innerHTML = Object.keys(FIELDS).map((name) => `<p><label>${name} <input id="${name}"></label>`).join("");
for (const [name, options] of Object.entries(FIELDS)) {
  const field = new AutoNumeric(`#${name}`, options);
  expose(name.toLowerCase(), () => field.getNumber());
}
