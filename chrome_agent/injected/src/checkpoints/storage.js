// Replaces what `change` names, then says what is stored. JSON text both ways, which keeps lone surrogates.
async function (change) {
  const { local, session, merge, url } = JSON.parse(change);
  for (const [area, entries] of [[localStorage, local], [sessionStorage, session]]) {
    if (entries && !merge) area.clear();
    for (const [name, value] of entries ?? []) {
      try {
        area.setItem(name, value);
      } catch {
        // Over the quota, which reading back shows.
      }
    }
  }
  if (url) history.replaceState(null, "", url);
  const read = (area) => Array.from(area, (_, at) => [area.key(at), area.getItem(area.key(at))]);
  const databases = await indexedDB.databases().catch(() => []);
  return JSON.stringify({ origin, local: read(localStorage), session: read(sessionStorage), databases: databases.length });
}
