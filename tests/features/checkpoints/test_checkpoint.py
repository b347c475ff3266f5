import json
from pathlib import Path

import pytest

from chrome_agent.engine.hooks.site_notes import ShownNotesFile
from chrome_agent.features.checkpoints.visited_origins import MAX_ORIGINS, OriginsFile
from chrome_agent.store import files
from tests.support.paths import SAMPLES

LONG = "<div style=height:3000px>Long</div><script>atLoad = [document.cookie, {...localStorage}, {...sessionStorage}]</script>"


def test_a_restore_puts_everything_back_here_and_in_another_browser(home, site, tmp_path):
    agent, path = home.pipe(site), site.page(LONG)
    agent.goto(url=site.other + path)
    agent.js("localStorage.far = 'kept'")
    agent.goto(url=f"{site.origin}{path}?header=Set-Cookie:hidden=1;HttpOnly")
    agent.goto(url=f"{site.origin}{path}#part")
    agent.js(
        "document.cookie = 'cart=3'; localStorage.a = '\\ud800é'; sessionStorage.b = 'y'; scrollTo(0, 500)"
    )
    saved = agent.checkpoint(action="save", name="before")
    assert (saved["cookies"], saved["origins"], saved["warnings"]) == (2, 2, [])
    assert Path(saved["path"]).stat().st_mode & 0o777 == 0o600
    agent.goto(url=site.other + path)
    agent.js("localStorage.far = 'changed'; localStorage.more = 1; document.cookie = 'since=1'")
    agent.goto(url=site.origin + path)
    agent.js(
        "document.cookie = 'cart=0'; sessionStorage.c = 1; onpagehide = () => (localStorage.late = 1); 0"
    )
    for each in (agent, home.pipe(site, "--browser", "second")):
        site.seen.clear()
        restored = each.checkpoint(action="restore", name="before")
        assert (restored["url"], restored["warnings"]) == (f"{site.origin}{path}#part", [])
        (request,) = [seen for seen in site.seen if seen["path"] != "/favicon.ico"]
        assert "hidden=1" in request["headers"]["Cookie"]
        state = "[atLoad[0], Object.keys(atLoad[1]), atLoad[1].a === '\\ud800é', atLoad[2], scrollY]"
        assert each.js(state) == ["cart=3", ["a"], True, {"b": "y"}, 500]
        assert len(each.tabs()["tabs"]) == 1
        each.goto(url=site.other + path)
        assert each.js("atLoad.slice(0, 2)") == ["", {"far": "kept"}]

    cookie = {"value": "1", "domain": "localhost", "path": "/"}
    cookies = [cookie | {"name": "good"}, cookie | {"name": "old", "expires": 5}, cookie | {"name": "a;b"}]
    (tmp_path / "state.json").write_text(json.dumps({"cookies": cookies, "origins": []}))
    agent.checkpoint(action="import", name="foreign", file=str(tmp_path / "state.json"))
    for merge, storage in ((True, {"far": "kept"}), (False, {})):
        expired, refused = agent.checkpoint(action="restore", name="foreign", merge=merge)["warnings"]
        assert "old" in expired and "a;b" in refused
        agent.reload()
        assert agent.js("atLoad.slice(0, 2)") == ["good=1", storage]

    # With the list of origins full, one that is shown again moves up and the oldest goes.
    shown = home.path / "profiles/default/origins.json"
    old = [f"http://{number}.invalid" for number in range(MAX_ORIGINS)]
    files.save(shown, OriginsFile(origins=[*old[:-2], site.origin, old[-1]]))
    agent.goto(url=site.origin + path)
    agent.goto(url=site.other + path)
    assert files.load(shown, OriginsFile, 1).origins == [site.other, site.origin, *old[:-2]]
    # Half of the time goes to reading them, which is not enough for so many.
    dropped, unread = agent.checkpoint(action="save", name="full", timeout=5)["warnings"]
    assert f"latest {MAX_ORIGINS} origins" in dropped and "origins was not read" in unread


@pytest.mark.no_browser
def test_files_are_handled_without_a_browser(home, site, tmp_path):
    agent, folder = home.pipe(site), home.path / "checkpoints"
    agent.checkpoint(action="import", name="in", file=str(SAMPLES / "storage-state.json"))
    (folder / "old.json").write_bytes((SAMPLES / "checkpoint-v1.json").read_bytes())
    for name in ("in", "old"):
        out = Path(agent.checkpoint(action="export", name=name, file=str(tmp_path / "out.json"))["path"])
        assert json.loads(out.read_text()) == json.loads((SAMPLES / "storage-state.json").read_text())
    item = {"name": "not JSON", "value": "1", "escaped": True}
    garbled = {"version": 1, "saved_at": 0, "cookies": [], "origins": {site.origin: {"local": [item]}}}
    for content, code in (("{", "io"), (json.dumps(garbled), "io"), ('{"version": 3}', "unsupported")):
        (folder / "bad.json").write_text(content)
        assert (
            "bad.json"
            in agent.refused("checkpoint", code, action="import", name="bad", file=str(out))["error"]
        )
        assert (folder / "bad.json").read_text() == content
    agent.refused("checkpoint", "bad_request", action="import", file=str(folder / "bad.json"))
    agent.refused("checkpoint", "bad_request", action="remove", name="../in")
    agent.checkpoint(action="remove", name="in")
    assert [each["name"] for each in agent.checkpoint(action="list")["checkpoints"]] == ["bad", "old"]
    assert agent.status()["browsers"] == []


def test_bookkeeping_samples_open():
    assert files.load(SAMPLES / "origins-v1.json", OriginsFile, 1).origins == ["https://shop.example"]
    assert list(files.load(SAMPLES / "told-v1.json", ShownNotesFile, 1).when) == ["macro login"]


@pytest.mark.slow
def test_an_attached_browser_keeps_its_other_cookies_and_a_policy_holds(home, site):
    owner, path = home.pipe(site), site.page(LONG)
    owner.goto(url=site.other + path)
    owner.js("document.cookie = 'theirs=1'")
    endpoint = json.loads((home.path / "profiles/default/browser.json").read_text())["endpoint"]
    guest = home.pipe(site, "--browser", "guest", "--connect", endpoint)
    guest.goto(url=site.origin + path)
    guest.js("document.cookie = 'ours=1'")
    assert guest.checkpoint(action="save")["cookies"] == 1
    guest.js("document.cookie = 'since=1'")
    guest.checkpoint(action="restore")
    assert (guest.js("document.cookie"), owner.js("document.cookie")) == ("ours=1", "theirs=1")

    site.seen.clear()
    fenced = home.pipe(site, "--browser", "fenced", "--deny-origin", site.origin)
    fenced.refused("checkpoint", "denied", action="restore")
    assert not [seen for seen in site.seen if seen["path"] == path]
