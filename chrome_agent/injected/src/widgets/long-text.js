// Enters a long text in one edit. Chrome inserts typed text a line at a time, and lays the field out after each.
// The field has focus, with its content selected. Returns the rest of the text, for the caller to send as real input.
/** @param {{Problem: new (code: string) => Error, attached: (node: Element) => Element, enter: (step: string) => void}} toolkit */
({ Problem, attached, enter }) => {
  /** @param {HTMLElement} field @param {string} data */
  const permits = (field, data) =>
    field.dispatchEvent(new InputEvent("beforeinput", { inputType: "insertText", data, bubbles: true, cancelable: true, composed: true }));

  /**
   * The last character is left to be typed, so that the page gets a trusted `input`, and `change` on leaving.
   * @param {HTMLTextAreaElement} field @param {string} text
   */
  function intoTextarea(field, text) {
    if (!permits(field, text)) return "";
    const kept = field.maxLength < 0 ? text : text.slice(0, field.maxLength).replace(/[\ud800-\udbff]$/, "");
    const last = [...kept.slice(-2)].at(-1) ?? "";
    field.setRangeText(kept.slice(0, kept.length - last.length), 0, field.value.length, "end");
    return last;
  }

  /** @param {string} line */
  function lineMarkup(line) {
    const block = document.createElement("div");
    // Spaces that would collapse become no-break spaces, as they do when typed.
    block.append(line.replace(/^ | $| (?= )/g, "\xa0") || document.createElement("br"));
    if (line.includes("\t")) block.style.whiteSpace = "pre-wrap";
    return block.outerHTML;
  }

  /**
   * An editor with a model of its own takes the text as a paste. The clipboard is not touched.
   * @param {HTMLElement} field @param {string} text
   */
  async function intoEditor(field, text) {
    const before = field.innerHTML;
    const clipboardData = new DataTransfer();
    clipboardData.setData("text/plain", text);
    if (!field.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true, composed: true }))) {
      // An editor may draw the paste a frame later. A page that only forbids pasting draws nothing.
      await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
      if (field.innerHTML !== before) return "";
    }
    if (!permits(field, text)) return "";
    const lines = text.split("\n");
    const plain = document.createElement("div");
    plain.textContent = text;
    const markup = field.contentEditable === "plaintext-only" ? plain.innerHTML : lines.map(lineMarkup).join("");
    return document.execCommand("insertHTML", false, markup) ? "" : text;
  }

  /** @param {HTMLElement} field @param {string} text */
  return (field, text) => {
    const editingBody = attached(field) === document.body && field.isContentEditable;
    if (/** @type {Document | ShadowRoot} */ (field.getRootNode()).activeElement !== field && !editingBody) throw new Problem("no_focus");
    enter("input");
    const lines = text.replace(/\r\n?/g, "\n");
    if (field instanceof HTMLTextAreaElement) return intoTextarea(field, lines);
    return field.isContentEditable && lines.includes("\n") ? intoEditor(field, lines) : text;
  };
};
