// Runs before the scripts of each document and worker under --stealth. Only what differs from an
// ordinary Chrome is touched, and nothing is added to an object that does not have it there.
(() => {
  "use strict";
  const { apply, defineProperty, getOwnPropertyDescriptor } = Reflect;
  const originals = new WeakMap();
  const originalOf = WeakMap.prototype.get.bind(originals);

  // The built-in still runs first, so a wrong receiver throws as it always did.
  function adjust(kind, name, change) {
    const owner = globalThis[kind]?.prototype;
    const descriptor = owner && getOwnPropertyDescriptor(owner, name);
    if (!descriptor) return;
    const part = descriptor.get ? "get" : "value";
    const proxy = new Proxy(descriptor[part], {
      apply: (target, self, args) => change(apply(target, self, args), self, args),
    });
    originals.set(proxy, descriptor[part]);
    defineProperty(owner, name, { ...descriptor, [part]: proxy });
  }

  // A proxy's source has no name in it, which a built-in's has.
  const sourceOf = Function.prototype.toString;
  adjust("Function", "toString", (source, self) => (originalOf(self) ? apply(sourceOf, originalOf(self), []) : source));

  if (globalThis.navigator?.webdriver) adjust("Navigator", "webdriver", () => false);

  for (const kind of ["Navigator", "WorkerNavigator"]) {
    for (const name of ["userAgent", "appVersion"]) {
      if (globalThis.navigator?.[name].includes("Headless")) adjust(kind, name, (text) => text.replace("Headless", ""));
    }
  }

  const [VENDOR, RENDERER] = [0x9245, 0x9246];
  const SOFTWARE = /SwiftShader|llvmpipe|softpipe|Basic Render/i;
  const GRAPHICS = {
    Win: ["Intel", "Intel(R) UHD Graphics 630 (0x00003E92) Direct3D11 vs_5_0 ps_5_0, D3D11"],
    Mac: ["Apple", "ANGLE Metal Renderer: Apple M1, Unspecified Version"],
    Lin: ["Intel", "Mesa Intel(R) UHD Graphics 630 (CFL GT2), OpenGL 4.6"],
  };
  const [maker, card] = GRAPHICS[globalThis.navigator?.platform.slice(0, 3)] ?? GRAPHICS.Lin;
  for (const kind of ["WebGLRenderingContext", "WebGL2RenderingContext"]) {
    const getParameter = globalThis[kind]?.prototype.getParameter;
    adjust(kind, "getParameter", (value, context, [which]) => {
      const named = value && (which === VENDOR || which === RENDERER);
      if (!named || !SOFTWARE.test(apply(getParameter, context, [RENDERER]))) return value;
      return which === VENDOR ? `Google Inc. (${maker})` : `ANGLE (${maker}, ${card})`;
    });
  }

  // The headless shell denies notifications while saying that it would ask.
  adjust("PermissionStatus", "state", (state, status) =>
    state === "prompt" && status.name === "notifications" && globalThis.Notification?.permission === "denied" ? "denied" : state,
  );

  if (!globalThis.document) return;

  // A headless screen is 800 by 600, which is smaller than its own window.
  const [width, height] = ["width", "height"].map((name) => getOwnPropertyDescriptor(Screen.prototype, name).get);
  const headless = (screen) => apply(width, screen, []) === 800 && apply(height, screen, []) === 600;
  for (const [name, usual] of Object.entries({ width: 1920, height: 1080, availWidth: 1920, availHeight: 1040 })) {
    adjust("Screen", name, (value, screen) => (headless(screen) ? usual : value));
  }

  if (!globalThis.chrome) defineProperty(globalThis, "chrome", { value: {}, writable: true, enumerable: true });
  if (!chrome.runtime) {
    // As it is where some extension takes messages from the page. A bound function reads as native code.
    const needingAnExtension = (name) => {
      const refuse = () => {
        throw new TypeError(`Error in invocation of runtime.${name}: an extension's id must be given.`);
      };
      return Object.defineProperty(refuse.bind(), "name", { value: name });
    };
    chrome.runtime = { id: undefined, connect: needingAnExtension("connect"), sendMessage: needingAnExtension("sendMessage") };
  }
})();
