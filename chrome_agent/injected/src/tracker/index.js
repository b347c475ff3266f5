// The entry point of dist/tracker.js. The modules wrap built-ins and add listeners in this order.

import "./once.js";
import "./causes.js";
import "./prompts.js";
import "./schedulers.js";
import "./messages.js";
import "./requests.js";
import "./signals.js";
import "./clipboard.js";
import "./storage.js";
import "./witness.js";
