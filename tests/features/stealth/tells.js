// The usual signs of automation, as a page or worker would look for them. Gives the names of those found.
async function tells() {
  const gl = new OffscreenCanvas(1, 1).getContext("webgl");
  gl?.getExtension("WEBGL_debug_renderer_info");
  // With the Runtime domain on, an error that is logged has its stack formatted.
  let previewed = false;
  Error.prepareStackTrace = () => ((previewed = true), "");
  console.debug(new Error());
  delete Error.prepareStackTrace;
  const sent = await (await fetch(`${location.origin}/seen`)).ok;
  const { fullVersionList, bitness } = await navigator.userAgentData.getHighEntropyValues(["fullVersionList", "bitness"]);
  const found = {
    webdriver: navigator.webdriver,
    agent: !sent || /Headless/.test(navigator.userAgent + navigator.appVersion),
    brands: !navigator.userAgentData.brands.length,
    hints: !fullVersionList.length || !bitness,
    renderer: gl && /SwiftShader|llvmpipe/.test(gl.getParameter(0x9246)),
    runtime_domain: previewed,
  };
  if (globalThis.document) {
    const getter = Object.getOwnPropertyDescriptor(Navigator.prototype, "webdriver").get;
    const { state } = await navigator.permissions.query({ name: "notifications" });
    const blank = document.documentElement.appendChild(document.createElement("iframe"));
    Object.assign(found, {
      blank_frame: blank.contentWindow.navigator.webdriver,
      chrome_runtime: !window.chrome?.runtime,
      permissions: state === "prompt" && Notification.permission === "denied",
      screen: screen.width < outerWidth,
      wrapped: [[getter, "get webdriver"], [setTimeout, "setTimeout"], [Function.prototype.toString, "toString"]]
        .some(([each, name]) => `${each}` !== `function ${name}() { [native code] }`) || Object.keys(navigator).length > 0,
    });
    blank.remove();
  }
  return Object.keys(found).filter((name) => found[name]);
}
