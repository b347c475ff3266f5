// Reads a JSON list of scripts, runs each in a new context, and prints what each passed to `out`, or threw.
import process from "node:process";
import { json } from "node:stream/consumers";
import { inspect } from "node:util";
import { runInNewContext } from "node:vm";

const results = (await json(process.stdin)).map((script) => {
  const seen = [];
  const out = (...values) => {
    seen.push(inspect(values, { depth: null, maxArrayLength: null, maxStringLength: null, breakLength: Infinity }));
  };
  try {
    runInNewContext(script, { out, atob, console: {}, setInterval() {} }, { timeout: 10_000 });
  } catch (error) {
    seen.push(`threw ${error.name}`);
  }
  return seen;
});
process.stdout.write(JSON.stringify(results));
