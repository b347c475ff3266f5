// Finding elements, and what a command asks about the document as a whole.

import { preferredSpot } from "./aim.js";
import { fieldLeftBehind } from "./commit.js";
import { attached, handles, hold, Problem } from "./core.js";
import {
  anywhere, closest, descendants, everywhere, focused, inViewport, isElement, learnRoot, matches, parentOf, queryAll, shown,
  squash, tagOf, textOf,
} from "./dom.js";
import { api } from "./registry.js";
import { isPlaywrightSelector } from "./selector-parser.js";
import { secretValues } from "./traits.js";
import { wantInTree } from "./tree/index.js";
import { UNSPOKEN } from "./unspoken.js";

export function describe(element) {
  wantInTree(element);
  return { node: element, handle: hold(element), tag: tagOf(element) };
}

// The answer to the call that would come next, `[name, ...args]`. A refusal is left for that call to give.
function ahead(element, next) {
  try {
    return next && api[next[0]](element, ...next.slice(1));
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
  }
}

api.find = (selector, next) => {
  const found = queryAll(selector);
  const strict = found.length > 1 && isPlaywrightSelector(selector);
  return found.length ? { ...describe(found[0]), matches: found.length, strict, ahead: ahead(found[0], !strict && next) } : null;
};

api.count = (selector) => {
  const found = queryAll(selector);
  return { all: found.length, shown: found.filter(shown).length };
};

// A node that a uid names, if it is in this document. Text and generated content stand for their element.
api.adopt = (node, next) => {
  node = node instanceof Node ? node : node.element;
  if (node === document) node = document.body ?? document.documentElement;
  if (node?.ownerDocument !== document || !node.isConnected) return null;
  for (let root = node.getRootNode(); root.host; root = root.host.getRootNode()) {
    if (/^(input|select|textarea|video|audio)$/.test(root.host.localName)) node = root.host;
    else learnRoot(root);
  }
  if (isElement(node)) return { ...describe(node), ahead: ahead(node, next) };
  const element = parentOf(node);
  preferredSpot.set(element, new WeakRef(node));
  return { ...describe(element), node, stands_for: true };
};

// The same for an element that is held already.
api.recall = (handle, next) => {
  const element = handles.get(handle)?.deref();
  return element ? api.adopt(element, next) : null;
};

api.focused = () => {
  const left = fieldLeftBehind();
  return left ? { ...describe(left), left_behind: true } : focused() && describe(focused());
};

api.text = (element, viewport) => {
  const top = element ?? document.body ?? document.documentElement;
  const hiddenFrame = !element && window !== window.top && !innerWidth;
  return { text: top && !hiddenFrame ? textOf(attached(top), viewport) : "", secrets: secretValues() };
};

api.onScreen = () =>
  descendants(document)
    .filter((element) => inViewport(element.getBoundingClientRect()))
    .flatMap((element) => (closest(element, UNSPOKEN) ? [element, ...element.childNodes] : element));

api.whereabouts = () => ({ url: location.href, title: document.title, state: document.readyState });

// A landing is judged by whether there is much text, so a long page need not be read to its end.
const AMPLE_TEXT = 2048;

function textLength(top) {
  const walker = document.createTreeWalker(top, NodeFilter.SHOW_TEXT);
  let length = 0;
  for (let text; length < AMPLE_TEXT && (text = walker.nextNode()); ) {
    const own = squash(text.data).length;
    if (own && shown(text.parentElement) && !matches(text.parentElement, "textarea,details,video,audio,canvas,object,iframe")) length += own;
  }
  return length < AMPLE_TEXT ? textOf(top).trim().length : length;
}

api.survey = () => {
  const visible = (selector) => everywhere(selector).filter(shown).length;
  const top = document.body ?? document.documentElement;
  const links = Number(anywhere("a[href]", (link) => link.protocol !== "javascript:"));
  return {
    ...api.whereabouts(),
    status: performance.getEntriesByType("navigation")[0]?.responseStatus,
    // Chrome's error page names some failures that the Network domain does not.
    error: location.protocol === "chrome-error:" && top?.innerText.match(/\bERR_[A-Z_]+/)?.[0].replace(/^/, "net::"),
    secrets: secretValues(),
    elements: document.getElementsByTagName("*").length,
    survey: {
      text: top ? textLength(top) : 0,
      controls: Number(anywhere("button,input,select,textarea,summary,[contenteditable],[role=button],[role=textbox]", shown)),
      links,
      passwords: visible("input[type=password]"),
      content_type: document.contentType,
      scripts: document.querySelectorAll("script[src]").length,
      sources: everywhere("script[src],iframe[src]").map((element) => String(element.src)),
    },
  };
};
