function (name) { probe.add(name, this); }
