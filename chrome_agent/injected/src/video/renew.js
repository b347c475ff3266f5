async function (holder, prints, drawn) {
  const found = globalThis[holder](prints);
  if (drawn) await probe.run("", "frames", "[2]");
  return found;
}
