// What the relay will not do, in the words that reach the caller.

const OWN_BROWSER = "Use a browser that chrome-agent launches: give another --browser name, without --connect live.";

class Refusal extends Error {
  // `optional`: only this call is refused, and the agent may carry on without it.
  constructor(code, error, hint, optional = false) {
    super(error);
    this.failure = { code, error, hint };
    this.optional = optional;
  }
}

export const stopped = () =>
  new Refusal(
    "denied",
    "The user has stopped agents in this browser.",
    "Ask the user; only they can allow agents again, in the chrome-agent extension's popup.",
  );

export const notHeld = (target) =>
  new Refusal(
    "not_found",
    "This page's tab has gone back to the user: its lease ended.",
    `Take it again with --tab ${target.slice(0, 8)}, or run goto to open a new tab.`,
  );

export const busy = (owner, seconds) =>
  new Refusal(
    "busy",
    `That tab is held by --browser ${owner}; its lease ends in ${seconds} s unless it is used again.`,
    "Take another tab, or wait until the holder is done.",
  );

export const usersTab = () =>
  new Refusal("denied", "The user opened that tab, so it is theirs to close.", "Run close to let go of it.");

export const cutOff = () =>
  new Refusal(
    "unsupported",
    "Chrome cut the extension off from the tab, as it does when a tab opens mailto:, chrome:// or another extension's page.",
    "Run inspect, which attaches again if Chrome allows it.",
  );

const offLimits = (reason) =>
  new Refusal(
    "unsupported",
    `Chrome keeps extensions out of this page (${reason.replace(/\.$/, "")}).`,
    "Its own pages, the Web Store and other extensions' frames are closed to live mode. " + OWN_BROWSER,
  );

const byPolicy = (reason) =>
  new Refusal(
    "denied",
    `This browser's administrator keeps extensions from debugging the page (${reason.replace(/\.$/, "")}).`,
    "Ask the user; chrome://policy lists the rules in force.",
  );

// Chrome would allow it, and an agent there could lift the stop switch.
export const isOurs = (url) => URL.canParse(url) && new URL(url).host === chrome.runtime.id;
export const ourPage = () =>
  new Refusal("denied", "The extension's own pages are for the user alone.", "Use another tab or URL.");

export const unsupported = (method, reason) =>
  new Refusal("unsupported", `${method} is not available in live mode: ${reason}.`, OWN_BROWSER, true);

const COOKIES = "it reaches the cookies of every site that the user is logged in to";
const ENDS = "it could end the user's browser";
// Chrome would carry some of these out.
const WITHHELD = {
  "Browser.close": ENDS,
  "Browser.crash": ENDS,
  "Page.close": ENDS,
  "Target.closeTarget": ENDS,
  "Network.clearBrowserCookies": COOKIES,
  "Storage.clearCookies": COOKIES,
  "Storage.getCookies": COOKIES,
};

export function withheld(method, params = {}) {
  if (method === "Page.navigate" && isOurs(params.url)) return ourPage();
  // Chrome would abort the navigation without a reason, or make it and cut the extension off.
  if (method === "Page.navigate" && !/^(https?:|file:|blob:|about:blank)/i.test(params.url)) {
    return unsupported("A URL of that scheme", "Chrome lets an extension work only in web pages and files");
  }
  return Object.hasOwn(WITHHELD, method) ? unsupported(method, WITHHELD[method]) : null;
}

// Domains that exist in a tab and that Chrome hides from extensions.
const HIDDEN = /^(Browser|Extensions|HeapProfiler|Memory|Profiler|Security|ServiceWorker|SystemInfo|Tracing|WebMCP)\./;

// chrome.debugger gives its reasons only in words.
const BY_POLICY = /restricted by policy|ExtensionsSettings policy/;
const OFF_LIMITS = /^Cannot (access|attach|navigate to a)|^Navigating to .* is not allowed|cannot be scripted/;
const NOT_ALLOWED = /^Not allowed|browser-level|untrusted clients/;

function recognised(method, { code, message }) {
  if (BY_POLICY.test(message)) return byPolicy(message);
  if (OFF_LIMITS.test(message)) return offLimits(message);
  const hidden = NOT_ALLOWED.test(message) || (code === -32601 && HIDDEN.test(method));
  return hidden ? unsupported(method, "Chrome does not allow it to extensions") : null;
}

// The `error` of a DevTools answer. chrome.debugger gives Chrome's own as JSON in a message.
export function asError(method, thrown) {
  let error = { code: -32000, message: thrown.message };
  try {
    error = JSON.parse(thrown.message);
  } catch {
    // It came from the extension API, not from the page's session.
  }
  const refusal = thrown instanceof Refusal ? thrown : recognised(method, error);
  return refusal ? { code: -32000, message: refusal.message, failure: refusal.failure, optional: refusal.optional } : error;
}
