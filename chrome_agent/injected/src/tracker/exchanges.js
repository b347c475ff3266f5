// What the frames of a socket say of the job that an action asked for.
//
// A first answer is often only an acknowledgement. Many protocols say so, with a state such as "busy" in a frame that
// echoes an id from the request, and later send another state for the same id.

import { exec, getterOf, includes, items, min, push, SafeMap, slice, uncurry, valuesOf } from "./builtins.js";

const MAX_CHARS = 16384;
const MAX_IDS = 16;
const ID = /"\w*(?:id|ref)"\s*:\s*("[^"\\]{1,80}"|\d+)/gi;
const STATE = /"(\w*(?:state|status|phase))"\s*:\s*"([^"\\]{1,30})"/gi;
const UNDER_WAY = /^(?:busy|queued|running|working|processing|executing|in.?progress)$/i;
const OUTCOME = /"(?:result|error)"\s*:\s*(?!null)\S/;

const { ArrayBuffer: NativeBuffer, Uint8Array: Bytes } = window;
const { isView } = NativeBuffer;
const byteLengthOf = getterOf(NativeBuffer.prototype, "byteLength");
const decoder = new TextDecoder();
const decode = uncurry(TextDecoder.prototype.decode);

/**
 * @typedef {object} Exchange
 * @property {string[]} ids Those in the frames that the action sent.
 * @property {Map<string, {key: string, echoed: string}>} jobs The states that were last said to be under way.
 */

/** @returns {Exchange} */
export const newExchange = () => ({ ids: [], jobs: new SafeMap() });

/**
 * @param {any} data A frame. Binary ones often carry JSON too.
 * @returns {string} The start of its text.
 */
export function frameText(data) {
  if (typeof data === "string") return slice(data, 0, MAX_CHARS);
  if (data instanceof NativeBuffer) return decode(decoder, new Bytes(data, 0, min(MAX_CHARS, byteLengthOf(data))));
  return isView(data) && data.buffer instanceof NativeBuffer && data.byteLength <= MAX_CHARS ? decode(decoder, data) : "";
}

/**
 * @param {Exchange} exchange
 * @param {string} text
 */
export function noteSent({ ids }, text) {
  for (let found; (found = exec(ID, text)); ) if (ids.length < MAX_IDS) push(ids, found[1]);
}

/**
 * @param {Exchange} exchange
 * @param {string} text
 * @returns {string} The ids that a frame has in common with what the action sent.
 */
export function echoedIds({ ids }, text) {
  let received = " ";
  for (let found; (found = exec(ID, text)); ) received += `${found[1]} `;
  let echoed = "";
  for (const id of items(ids)) if (includes(received, ` ${id} `) && !includes(echoed, ` ${id} `)) echoed += ` ${id} `;
  return echoed;
}

/**
 * @param {Exchange} exchange
 * @param {string} text
 * @param {boolean} chatty The line talks by itself, so a frame that echoes nothing is about somebody else's job.
 */
export function noteReceived(exchange, text, chatty) {
  const { jobs } = exchange;
  const echoed = echoedIds(exchange, text);
  if (chatty && !echoed) return;
  for (let found; (found = exec(STATE, text)); ) {
    const key = found[1] + echoed;
    if (exec(UNDER_WAY, found[2])) jobs.set(key, { key, echoed });
    else jobs.delete(key);
  }
  if (exec(OUTCOME, text)) for (const job of items(valuesOf(jobs))) if (job.echoed === echoed) jobs.delete(job.key);
}
