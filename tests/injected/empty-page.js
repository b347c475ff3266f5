// The browser globals that the probe's modules use as they load. Import this before any of them.

Object.assign(globalThis, {
  channel: "test",
  Node: class {
    get parentNode() {
      return null;
    }
    get textContent() {
      return "";
    }
  },
  HTMLFormElement: class {},
  MutationObserver: class {},
});
