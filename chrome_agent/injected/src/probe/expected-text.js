// The page's text, for a caller who only asks whether it has certain words.

import { api } from "./registry.js";

// Sending more than this costs more than the round trip itself.
const MAX_SENT_LENGTH = 4000;
// What Python's str.split takes for white space.
const SPACE = "[\\t-\\r\\x1c-\\x20\\x85\\xa0\\u1680\\u2000-\\u200a\\u2028\\u2029\\u202f\\u205f\\u3000]+";

/** Of a long text only the start is sent, and the words if they are in it. That is never done where a secret could be cut in two. */
api.textWith = (/** @type {string[]} */ words) => {
  const { text, secrets } = api.text(null, false);
  if (text.length <= MAX_SENT_LENGTH || secrets.length) return { text, secrets, cut: false };
  const pattern = new RegExp(words.map((word) => word.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&")).join(SPACE));
  return { text: `${text.slice(0, MAX_SENT_LENGTH)}\0${pattern.exec(text)?.[0] ?? ""}`, secrets, cut: true };
};
