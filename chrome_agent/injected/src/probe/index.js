// The entry point of dist/probe.js. once.js must come first and boot.js last.

import "./once.js";
import "./core.js";
import "./dom.js";
import "./queries.js";
import "./expected-text.js";
import "./styles.js";
import "./traits.js";
import "./changes.js";
import "./blame.js";
import "./messages.js";
import "./watch.js";
import "./work.js";
import "./aim.js";
import "./delivery.js";
import "./fields.js";
import "./panes.js";
import "./rows.js";
import "./unspoken.js";
import "./page-answer.js";
import "./commit.js";
import "./painted.js";
import "./virtual-lists.js";
import "./targets.js";
import "./boot.js";
