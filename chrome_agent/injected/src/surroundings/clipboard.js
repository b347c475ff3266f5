// Runs in a blank tab of our own. "prepare" copies `text`, if there is any, and gets ready for a paste.
(/** @type {"prepare" | "pasted"} */ step, /** @type {string | null} */ text) => {
  if (step === "pasted") return document.body.dataset.pasted ?? null;
  document.body.appendChild(document.createElement("textarea")).focus();
  document.onpaste = (event) => {
    event.preventDefault();
    document.body.dataset.pasted = event.clipboardData?.getData("text/plain") ?? "";
  };
  document.oncopy = (event) => {
    event.preventDefault();
    event.clipboardData?.setData("text/plain", text ?? "");
  };
  if (text !== null) document.execCommand("copy");
  return null;
};
