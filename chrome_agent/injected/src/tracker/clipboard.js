// Copies that the action made: by the async API, or by a copy event, which execCommand and the keyboard both fire.

import { apply, getterOf, isInteger, items, push, uncurry } from "./builtins.js";
import { after, begin, current, follow, ledgerOf, listen, proto, wrap } from "./causes.js";

const COPY_LIMIT = 20;
const selectionOf = uncurry(Document.prototype.getSelection);
const selectionTypeOf = getterOf(Selection.prototype, "type");
const wasPrevented = getterOf(Event.prototype, "defaultPrevented");
const phaseOf = getterOf(Event.prototype, "eventPhase");

/** @typedef {{event: Event, selected: boolean, supplied: boolean}} Copy */
/** @type {Copy | undefined} */
let latestCopy;

for (const name of ["write", "writeText"]) {
  wrap(proto("Clipboard"), name, (/** @type {Function} */ target, /** @type {unknown} */ self, /** @type {unknown[]} */ args) => {
    const work = begin("task");
    return follow(apply(target, self, args), work, (/** @type {unknown} */ _, /** @type {unknown} */ error) => {
      const ledger = isInteger(work.cause) && ledgerOf(work.cause);
      if (ledger && !error) ledger.copied = true;
    });
  });
}

for (const type of ["copy", "cut"]) {
  listen(window, type, (/** @type {Event} */ event) => {
    const ledger = event.isTrusted && isInteger(current()) && ledgerOf(current());
    if (!ledger || ledger.copies.length >= COPY_LIMIT) return;
    latestCopy = { event, selected: selectionTypeOf(selectionOf(document)) === "Range", supplied: false };
    push(ledger.copies, latestCopy);
  }, true);
}

function noteSupplied() {
  if (latestCopy && phaseOf(latestCopy.event)) latestCopy.supplied = true;
}
after(proto("DataTransfer"), "setData", noteSupplied);
after(proto("DataTransferItemList"), "add", noteSupplied);

/**
 * A page that cancels the event copies what it supplied, or nothing. Otherwise Chrome copies the selection.
 * @param {{copied?: boolean, copies: Copy[]}} ledger
 */
export function hasCopied(ledger) {
  for (const copy of items(ledger.copies)) if (wasPrevented(copy.event) ? copy.supplied : copy.selected) return true;
  return ledger.copied === true;
}
