function (...args) { return probe.run(...args); }
