// The probe runs in an isolated world, out of the page's sight.

import { hitAt } from "./aim.js";
import { start } from "./changes.js";
import { closest, contains, focused, isInert, matches, parentOf, queryAll, shadowOf, shown, tagOf, textOf } from "./dom.js";
import { appearedList, bareDropdown, hangingList, rowsIn, textHolders, wordsOf } from "./option-rows.js";
import { isDrawn } from "./painted.js";
import { reportPrompts } from "./prompts.js";
import { describe } from "./queries.js";
import { api, listeners } from "./registry.js";
import { isSecret } from "./traits.js";
import { unshadowed } from "./unshadowed.js";
import { arrived } from "./work.js";

export const now = () => performance.now();
const born = now();
export const token = `${performance.timeOrigin}-${Math.random()}`;

// Thrown for an outcome that the caller words; see problems.py.
export class Problem {
  constructor(problem, detail = "") {
    this.problem = problem;
    this.detail = detail;
  }
}

const HANDLE_LIMIT = 2000;
export const handles = new Map();
let lastHandle = 0;

export function hold(node) {
  handles.set(++lastHandle, new WeakRef(node));
  handles.delete(lastHandle - HANDLE_LIMIT);
  return lastHandle;
}

function held(handle) {
  const node = handles.get(handle)?.deref();
  if (!node) throw new Problem("detached");
  return node;
}

export function attached(node) {
  if (!node.isConnected) throw new Problem("detached");
  return node;
}

// Nodes travel beside the JSON, where Chrome gives each its backendNodeId.
export function pack(value) {
  const nodes = new Map();
  const json = JSON.stringify(value ?? null, (_, each) => {
    if (typeof each === "string") return each.toWellFormed();
    if (!(each instanceof Node)) return each;
    if (!nodes.has(each)) nodes.set(each, nodes.size);
    return { $node: nodes.get(each) };
  });
  return nodes.size ? [json, ...nodes.keys()] : json;
}

function refusal(error) {
  if (error instanceof Problem) return error;
  throw error;
}

function attempt(name, nodes, args) {
  try {
    const result = api[name](...nodes, ...args.map((each) => (each?.$handle ? held(each.$handle) : each)));
    return result instanceof Promise ? result.then((value) => ({ value }), refusal) : { value: result };
  } catch (error) {
    return refusal(error);
  }
}

// `json`: the call's arguments, then any further calls that travel with it and run first.
function run(expected, name, json, ...nodes) {
  if (expected && expected !== token) return pack(new Problem("other_document"));
  // `hello` may come while the document is being parsed; see boot.js.
  if (name !== "hello") start();
  const [args, ...others] = JSON.parse(json);
  const riders = others.map(([other, ...rest]) => attempt(other, [], rest));
  const finish = (outcome) => pack({ ...outcome, riders });
  const outcome = attempt(name, nodes, args);
  return outcome instanceof Promise ? outcome.then(finish) : finish(outcome);
}

api.nothing = () => null;

let answer = null;
performance.addEventListener(`${channel}:answer`, (event) => (answer = JSON.parse(event.detail)));

// Null when there is no tracker.
export function tracker(...question) {
  answer = null;
  performance.dispatchEvent(new CustomEvent(`${channel}:ask`, { detail: JSON.stringify(question) }));
  return answer;
}

// In a frame sandboxed without scripts, no listener or observer of ours is ever called.
export function deaf() {
  const target = new EventTarget();
  target.addEventListener("test", (event) => event.preventDefault());
  return target.dispatchEvent(new Event("test", { cancelable: true }));
}

// Called again before each action, since document.open() removes them all.
export function listen() {
  for (const listener of listeners) addEventListener(...listener);
  for (const type of ["load", "error"]) EventTarget.prototype.addEventListener.call(document, type, arrived, true);
}

api.hello = () => {
  reportPrompts();
  return { token, tracked: tracker("cause") !== null, deaf: deaf(), age: now() - born, document };
};

api.othersRanWithin = (ms) => tracker("othersRanWithin", ms) ?? true;

api.frames = async (count) => {
  while (count-- && !deaf()) {
    await new Promise((done) => {
      requestAnimationFrame(done);
      setTimeout(done, 100);
    });
  }
};

// What scripts loaded on demand may use; see Document.call.
const toolkit = () => ({
  Problem, attached, closest, contains, describe, enter: api.enter, hitAt, hold, isSecret, matches, parentOf,
  queryAll, shadowOf, shown, tagOf, textOf, unshadowed, focused, isDrawn, isInert,
  optionRows: { appearedList, bareDropdown, hangingList, rowsIn, textHolders, wordsOf },
});

globalThis.probe = {
  run,
  add(name, make) {
    api[name] = make(toolkit());
  },
};
