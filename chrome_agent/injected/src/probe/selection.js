// Effects that the accessibility tree does not show: a row being selected, a caret moving, and a format being switched on.

import { contains, focused, matches } from "./dom.js";
import { typingFormats } from "./editor-formatting.js";
import { isEditable } from "./fields.js";

const SELECTED = /(^|[\s_-])(selected|checked|chosen|current)(\s|$)|[a-z](Selected|Checked)\b/;
const SELECTED_ATTRIBUTE = /^(aria|data)-(selected|checked|current)$/;

/** Where the caret or the selection is, in a form that `selectionEffects` can compare. */
export function selectionState() {
  const field = focused();
  const selection = getSelection();
  const inField = field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement;
  return {
    field,
    formats: typingFormats(),
    ends: inField ? [field.selectionStart, field.selectionEnd] : [selection?.anchorNode, selection?.anchorOffset, selection?.focusNode, selection?.focusOffset],
  };
}

/** @param {any} watch Whether the target, or an element around it, was marked as selected or unmarked. */
function markedSelected(watch) {
  const used = watch.zone ?? watch.focus;
  return [...watch.attributes].some(([element, firsts]) => {
    if (!used || !(contains(element, used) || (!watch.zone && contains(used.parentNode, element)))) return false;
    return [...firsts].some(([name, first]) => {
      const now = element.getAttribute(name);
      return name === "class" ? SELECTED.test(first ?? "") !== SELECTED.test(now ?? "") : SELECTED_ATTRIBUTE.test(name) && first !== now;
    });
  });
}

/** @param {any} watch */
export function selectionEffects(watch) {
  const [before, after] = [watch.selection, selectionState()];
  const editing = Boolean(after.field && after.field === before.field && isEditable(after.field));
  const moved = after.ends.some((end, at) => end !== before.ends[at]);
  // A double click selects a word of any text, and that is no sign that the page responded.
  const selectedByKeys = !watch.zone && !getSelection()?.isCollapsed;
  // A grid shows which cell is current by giving it focus.
  const cellChosen = Boolean(after.field && after.field !== before.field && matches(after.field, "[role=gridcell]"));
  return {
    selection_changed: cellChosen || (moved && (editing || selectedByKeys)) || markedSelected(watch),
    in_editor: editing && after.field instanceof HTMLElement && after.field.isContentEditable,
    formats_changed: editing && !moved && after.formats !== before.formats,
  };
}
