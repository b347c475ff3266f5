// The entry point of dist/tracker.js. The modules wrap built-ins and add listeners in this order.

import "./causes.js";
import "./schedulers.js";
import "./messages.js";
import "./requests.js";
import "./witness.js";
