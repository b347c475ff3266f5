"""IndexedDB in checkpoints."""

import json

import pytest

from chrome_agent.features.checkpoints import format
from chrome_agent.store import files
from tests.support.paths import SAMPLES

PAGE = """<script>
const answer = (call) => new Promise((done, fail) => Object.assign(call, {onsuccess: () => done(call.result), onerror: fail}));
const open = (name, upgrade) => answer(Object.assign(indexedDB.open(name, upgrade && 3), {onupgradeneeded: (e) => upgrade?.(e.target.result)}));
async function fill() {
  const key = (extractable) => crypto.subtle.generateKey({name: 'AES-GCM', length: 128}, extractable, ['encrypt']);
  const [free, locked] = [await key(true), await key(false)];
  const rich = {when: new Date(5), big: 2n ** 70n, bytes: new Uint16Array([1, 2, 3]).subarray(1), lone: '\\ud800', none: undefined, nan: NaN, v: 'plain',
    map: new Map([[1, new Set(['x'])]]), file: new File(['tea'], 'a.txt', {type: 'text/plain'}), free};
  rich.self = rich;
  window.held = await open('shop', (db) => {
    const users = db.createObjectStore('users', {keyPath: 'id', autoIncrement: true});
    users.createIndex('by-name', 'name', {unique: true});
    users.put({name: 'ada', since: new Date(7), tags: [null]});
    const loose = db.createObjectStore('loose');
    loose.put(rich, ['a', 1]);
    loose.put(locked, 'locked');
  });
}
const user = async () => answer((await open('shop')).transaction('users').objectStore('users').index('by-name').get('ada')).then(u => [u.id, +u.since, u.tags]);
async function rich() {
  const r = await answer((await open('shop')).transaction('loose').objectStore('loose').get(['a', 1]));
  return [+r.when, String(r.big), [...r.bytes], r.lone === '\\ud800', 'none' in r, Number.isNaN(r.nan), r.v, [...r.map.get(1)], r.file.name, await r.file.text(), r.free.usages, r.self === r];
}
const names = async () => (await indexedDB.databases()).map((each) => `${each.name} ${each.version}`).sort();
</script>"""
RICH = [5, str(2**70), [2, 3], True, True, True, "plain", ["x"], "a.txt", "tea", ["encrypt"], True]


@pytest.mark.slow
def test_databases_come_back_here_elsewhere_and_through_playwrights_format(home, site, tmp_path):
    agent, path = home.pipe(site), site.page(PAGE)
    for origin in (site.other, site.origin):
        agent.goto(url=origin + path)
        agent.js("fill()")
    warnings = agent.checkpoint(action="save")["warnings"]
    assert len(warnings) == 2 and all("1 IndexedDB records" in each for each in warnings)
    agent.js("open('later').then(() => 0)")
    # Another tab keeps a connection open, which must not hold the restore up.
    agent.goto(url=site.origin + path, page="holder")
    agent.js("user()", page="holder")
    assert agent.checkpoint(action="restore", merge=True)["warnings"] == []
    assert agent.js("names()") == ["later 1", "shop 3"]
    second = home.pipe(site, "--browser", "second")
    for each in (agent, second):
        assert each.checkpoint(action="restore")["warnings"] == []
        for origin in (site.origin, site.other):
            each.goto(url=origin + path)
            assert each.js("Promise.all([names(), user(), rich()])") == [["shop 3"], [1, 7, [None]], RICH]

    exported = agent.checkpoint(action="export", file=str(tmp_path / "state.json"))
    assert "no place in Playwright's format" in exported["warnings"][0]
    third = home.pipe(site, "--browser", "third")
    third.checkpoint(action="import", name="theirs", file=exported["path"])
    third.checkpoint(action="restore", name="theirs")
    third.goto(url=site.origin + path)
    assert third.js("user()") == [1, 7, [None]]


@pytest.mark.slow
def test_version_1_restores_and_leaves_databases_alone(home, site):
    agent, url = home.pipe(site), site.origin + site.page(PAGE)
    agent.goto(url=url)
    agent.js("fill()")
    old = json.loads(
        (SAMPLES / "checkpoint-v1.json").read_text().replace("https://shop.example", site.origin)
    )
    files.write_private(
        home.path / "checkpoints/old.json", json.dumps(old | {"url": url, "scroll": [0, 0]}).encode()
    )
    agent.checkpoint(action="restore", name="old")
    assert agent.js("Promise.all([localStorage.cart, names()])") == ["[3]", ["shop 3"]]


def test_both_versions_open():
    one, two = (
        files.load(SAMPLES / f"checkpoint-v{number}.json", format.Checkpoint, format.VERSION)
        for number in (1, 2)
    )
    assert (one.origins["https://shop.example"].databases, one.passkeys, one.covers_indexed_db) == (
        None,
        None,
        False,
    )
    assert two.cookies == one.cookies and two.passkeys[0].user_name == "ada"
    assert two.origins["https://shop.example"].databases[0].stores[0].indexes[0].unique


def test_playwrights_plain_records_are_tagged():
    from chrome_agent.features.checkpoints.playwright_databases import from_playwright

    store = {
        "name": "s",
        "autoIncrement": False,
        "keyPathArray": ["a", "b"],
        "indexes": [],
        "records": [{"value": {"v": [None]}}],
    }
    (converted,) = from_playwright({"name": "d", "version": 1, "stores": [store]}).stores
    assert converted.key_path == ["a", "b"]
    assert json.loads(converted.records)[0][1] == {"o": [{"k": "v", "v": {"a": [{"v": "null"}]}}]}
