// Alerts and status messages, which may be gone again before the page is read.

import { nearestMark, PROBABLY } from "./blame.js";
import { closest, everywhere, isElement, matches, shown, squash, textOf } from "./dom.js";
import { valueOf } from "./fields.js";
import { fieldsStyledInvalid } from "./message-signs.js";

const LIVE = "[role=alert],[role=status],[aria-live=assertive],[aria-live=polite],output";
const MESSAGE_LIMIT = 10;

const messageOf = (region) => (shown(region) ? squash(textOf(region)) : "");
export const liveRegions = () => new Map(everywhere(LIVE).map((region) => [region, messageOf(region)]));
// A page may keep a message ready, transparent or hidden from the tree.
// Hidden along with the page around it, it was only behind a dialog.
function veiled(region) {
  const hidden = closest(region, "[aria-hidden=true]");
  if (hidden) return hidden.textContent.length < 2 * region.textContent.length;
  return !region.checkVisibility({ opacityProperty: true });
}
export const veiledRegions = () => new Set(everywhere(LIVE).filter(veiled));
export const markedInvalid = () => everywhere("[aria-invalid=true]");

// An assertive region is an alert in all but name, unless it is a hidden one that narrates a widget.
const isAlert = (region) =>
  region.role === "alert" || (!region.role && region.ariaLive === "assertive" && region.offsetWidth > 1);

export function sampleMessages(watch, credited, records = []) {
  const rewritten = new Set();
  for (const { type, target, addedNodes = [] } of records) {
    if (type !== "attributes") rewritten.add(closest(target, LIVE));
    for (const node of addedNodes) if (isElement(node) && node.querySelector(LIVE)) rewritten.add(node);
    for (const node of addedNodes) if (isElement(node) && matches(node, LIVE)) rewritten.add(node);
  }
  rewritten.delete(null);
  if (!credited && !rewritten.size) return;
  const regions = liveRegions();
  for (const [region, text] of credited ? regions : []) {
    // The same words written again are a new alert: the second attempt failed like the first.
    const fresh = text !== watch.regions.get(region) || rewritten.has(region);
    if (text && fresh && watch.messages.size < MESSAGE_LIMIT) watch.messages.set(text, region);
  }
  watch.regions = regions;
}

function invalidMessage(field) {
  const sources = field.ariaErrorMessageElements ?? field.ariaDescribedByElements ?? [];
  return squash(sources.map((source) => source.textContent).join(" ")) || field.validationMessage || "";
}

export function messageFindings(watch) {
  // CSS alone may have revealed one.
  for (const [region, text] of liveRegions()) {
    const revealed = watch.regions.get(region) === "" || (watch.veiled.has(region) && !veiled(region));
    if (text && revealed && !(nearestMark(watch, region) < PROBABLY)) watch.messages.set(text, region);
  }
  // Client-side routers announce the new page's title as an alert.
  const titles = location.href === watch.url ? [] : [document.title, document.querySelector("h1")?.textContent];
  const alerts = [];
  const transient = [];
  for (const [text, region] of watch.messages) {
    if (titles.some((title) => title && squash(title) === text)) continue;
    if (isAlert(region)) alerts.push(text);
    if (!region.isConnected || !messageOf(region).includes(text)) transient.push(text);
  }
  // A submit handler that called checkValidity() and was told no. One that has emptied the form is not that.
  const refused = [...(watch.submitted ? watch.invalid : [])]
    .filter((field) => field.isConnected && !field.validity?.valid && (valueOf(field) || !watch.filled.has(field)));
  // A validator that told the browser to show its complaint about what was typed.
  refused.push(...[...watch.invalid].filter((field) => watch.edited.has(field) && field.validity?.customError));
  const newly = markedInvalid().filter((field) => !watch.markedInvalid.has(field) && !(nearestMark(watch, field) < PROBABLY));
  const marked = [...new Set([...newly, ...refused, ...fieldsStyledInvalid(watch)])]
    .map((field) => ({ node: field, message: invalidMessage(field) }));
  return { alerts, transient, marked_invalid: marked };
}
