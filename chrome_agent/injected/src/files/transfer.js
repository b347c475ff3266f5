// Files that cross the connection, for a browser that does not share our disk. The page never sees `scratch`.
(/** @type {{describe: (element: Element) => object, enter: (type: string) => void}} */ { describe, enter }) => {
  const scratch = Object.assign(document.createElement("input"), { type: "file", multiple: true });
  /** @type {Blob[]} */
  let pieces = [];
  let sent = new DataTransfer();

  /**
   * @param {Blob} blob
   * @returns {Promise<string>}
   */
  const toBase64 = (blob) =>
    new Promise((done, fail) => {
      const reader = new FileReader();
      reader.onload = () => done(String(reader.result).replace(/^[^,]*,?/, ""));
      reader.onerror = fail;
      reader.readAsDataURL(blob);
    });

  /** @type {Record<string, (...args: any[]) => unknown>} */
  const steps = {
    scratch() {
      [scratch.value, pieces, sent] = ["", [], new DataTransfer()];
      return describe(scratch);
    },

    // Chrome shows a path that it cannot open as an empty file, which then fails to read.
    stat: () =>
      Promise.all(
        Array.from(scratch.files ?? [], (file) =>
          file.stream().getReader().read().then(() => ({ size: file.size, modified_ms: file.lastModified }), () => null)),
      ),

    read: (/** @type {number} */ start, /** @type {number} */ end) =>
      toBase64(/** @type {FileList} */ (scratch.files)[0].slice(start, end)).catch(() => null),

    append(/** @type {string} */ base64) {
      const text = atob(base64);
      const bytes = new Uint8Array(text.length);
      for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
      pieces.push(new Blob([bytes]));
    },

    finish(/** @type {string} */ name, /** @type {string} */ type, /** @type {number} */ lastModified) {
      sent.items.add(new File(pieces.splice(0), name, { type, lastModified }));
    },

    // The sizes are read before the page is told, since its handler may empty the input.
    give(/** @type {HTMLInputElement} */ input) {
      input.files = sent.files;
      const held = Array.from(input.files, (file) => [file.name, file.size]);
      for (const type of ["input", "change"]) {
        enter(type);
        input.dispatchEvent(new Event(type, { bubbles: true, composed: type === "input" }));
      }
      return held;
    },
  };
  return (/** @type {any[]} */ ...args) => (args[0] instanceof Node ? steps[args[1]](args[0]) : steps[args[0]](...args.slice(1)));
};
