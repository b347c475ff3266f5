// Text as it is laid out: white space collapsed across the nodes of a line, and case transformed.

/** @typedef {import("./node.js").TreeNode} TreeNode */

const NEEDS_COLLAPSING = /[\t\n\r]| {2}/;
const SPECIAL_CASING = "[lang|=tr],[lang|=az],[lang|=el],[lang|=lt],[lang|=nl],[lang|=ka]";

/** The inline content of one block, so far. */
export class Line {
  constructor() {
    // Whether a space here would be drawn.
    this.takesSpace = false;
    /** @type {TreeNode | null} The text whose last space goes if the line ends here. */
    this.endsInSpace = null;
    this.hasContent = false;
    this.hasBlocks = false;
  }

  /** A picture, a control or another box that sits in the line. */
  addBox() {
    this.takesSpace = this.hasContent = true;
    this.endsInSpace = null;
  }

  end() {
    if (this.endsInSpace) this.endsInSpace.name = this.endsInSpace.name.slice(0, -1);
    this.takesSpace = false;
    this.endsInSpace = null;
  }

  /**
   * Sets the node's name to what is drawn of `text`, which may be nothing.
   * @param {TreeNode} node
   * @param {string} text
   * @param {string} collapse The value of `white-space-collapse`.
   */
  addText(node, text, collapse) {
    const keepsSpaces = collapse !== "collapse" && collapse !== "preserve-breaks";
    if (!keepsSpaces) {
      if (NEEDS_COLLAPSING.test(text)) {
        text = collapse === "collapse" ? text.replace(/[ \t\n\r]+/g, " ") : text.replace(/[ \t\r]+/g, " ").replace(/ ?\n ?/g, "\n");
      }
      if (text[0] === " " && !this.takesSpace) text = text.slice(1);
    }
    if (!text) return;
    if (text[0] === "\n" && !keepsSpaces) this.end();
    node.name = text.toWellFormed();
    const last = text[text.length - 1];
    this.endsInSpace = last === " " && !keepsSpaces ? node : null;
    this.takesSpace = !this.endsInSpace && last !== "\n";
    this.hasContent = true;
  }
}

/**
 * @param {string} text
 * @param {string} transform The value of `text-transform`.
 * @param {Element} element
 * @param {Line} line
 * @returns {string | null} Null where the result depends on the language, or on rules for what a word is.
 */
export function transformed(text, transform, element, line) {
  if (transform === "none") return text;
  if (element.closest(SPECIAL_CASING)) return null;
  if (transform === "uppercase") return text.toUpperCase();
  if (transform === "lowercase") return text.toLowerCase();
  const startsWord = !line.takesSpace || /^\s/.test(text);
  if (transform !== "capitalize" || !startsWord || /[^a-z\d\s&,]/i.test(text)) return null;
  return text.replace(/\b[a-z]/g, (letter) => letter.toUpperCase());
}
