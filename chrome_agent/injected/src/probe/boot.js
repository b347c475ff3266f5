import { start } from "./changes.js";
import { listen } from "./core.js";

listen();
// The parser's own insertions are not worth recording.
if (document.readyState === "loading") addEventListener("DOMContentLoaded", start, true);
else start();
