// While on, a blob that would replace the page is downloaded instead: its URL would die with the page.
() => {
  /** @param {any} event A NavigateEvent. */
  function divert(event) {
    if (!event.destination.url.startsWith("blob:") || event.downloadRequest !== null || !event.cancelable) return;
    event.preventDefault();
    Object.assign(document.createElement("a"), { href: event.destination.url, download: "" }).click();
  }
  return (/** @type {boolean} */ on) => {
    const navigation = /** @type {EventTarget | undefined} */ (Reflect.get(globalThis, "navigation"));
    if (on) navigation?.addEventListener("navigate", divert);
    else navigation?.removeEventListener("navigate", divert);
  };
};
