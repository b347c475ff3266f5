import asyncio
import json
import shutil

import pytest

from chrome_agent.browser.profile import Profile
from chrome_agent.errors import Failure
from chrome_agent.macros import library
from chrome_agent.macros.history import CommandHistory
from chrome_agent.secrets.redaction import Secrets
from tests.support.paths import SAMPLES

SAMPLE = (SAMPLES / "macro-v1.json").read_text()


def store(name, text=SAMPLE, encoding="utf-8"):
    library.folder().mkdir(exist_ok=True)
    library.path_of(name).write_text(text, encoding=encoding)
    return library.path_of(name)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_first_format_opens_with_its_counts(encoding):
    path = store("door", encoding=encoding)
    shutil.copy(SAMPLES / "macro-v1.runs.json", library.counts_path(path))
    assert library.for_site("example.com") == [{"name": "door", "params": ["pin"], "runs": 3, "held": 2}]


def test_the_second_format_opens():
    macro = library.load(SAMPLES / "macro-v2.json")
    assert (macro.version, macro.steps[2].expect.shows) == (2, ["Opened at {{:date}}"])


def test_the_rust_tools_format_runs(agent, site, tmp_path):
    path = shutil.copy(SAMPLES / "macro-unversioned.json", tmp_path)
    address = site.origin + site.page("<label>PIN <input id=i></label>")
    done = agent.macro(action="run", name=path, vars={"address": address, "pin": 739})
    assert (done["steps_run"], done["unguarded_steps"], agent.js("i.value")) == (2, 1, "739")


@pytest.mark.parametrize(
    ("text", "code", "said"),
    [
        (SAMPLE[:90], "io", "damaged"),
        ("", "io", "damaged"),
        ("[]", "io", "damaged"),
        ('{"name":"x","steps":[]}', "io", "steps"),
        (SAMPLE.replace("url_matches", "url_match"), "io", "url_match"),
        ('{"version":3,"flow":[]}', "unsupported", "version 3"),
    ],
)
def test_a_damaged_or_newer_file_is_refused_by_name_and_left_alone(text, code, said):
    path, good = store("bad", text), library.load(store("good"))
    for use in (library.load, library.remove, lambda path: asyncio.run(library.save(path, good))):
        with pytest.raises(Failure) as raised:
            use(path)
        assert raised.value.code == code and str(path) in raised.value.error and said in raised.value.error
    assert path.read_text() == text
    assert [bool(each.error) for each in library.list_summaries()] == [True, False]


def test_counts_start_again_when_the_steps_change():
    path = store("door")
    for stopped_at in (None, 1):
        asyncio.run(library.count_run(path, library.load(path), stopped_at))
    assert (library.summarize(path).runs, library.summarize(path).held) == (2, 1)
    store("door", SAMPLE.replace("#pin", "#code"))
    assert library.summarize(path).runs == 0


@pytest.mark.parametrize(
    ("site", "host", "found"),
    [
        ("example.com", "shop.example.com", True),
        ("https://www.example.com/a", "example.com", True),
        ("example.com", "badexample.com", False),
        ("shop.example.com", "example.com", False),
        ("127.0.0.1:8000", "localhost:8000", True),
        ("localhost:8000", "localhost:8001", False),
        ("app.localhost:8000", "app.localhost:8001", False),
        ("bücher.de", "xn--bcher-kva.de", True),
        (None, "example.com", False),
    ],
)
def test_macros_of_a_host(site, host, found):
    store("door", json.dumps(json.loads(SAMPLE) | {"site": site}))
    assert bool(library.for_site(host)) == found


def test_the_stored_history_of_cli_verbs_opens():
    folder = Profile("default").folder
    folder.mkdir(parents=True)
    shutil.copy(SAMPLES / "steps-v1.json", folder / "steps.json")
    history = CommandHistory("default", Secrets())
    history.persistent = True
    first, entries = history.entries()
    assert (first, [entry.cmd["cmd"] for entry in entries]) == (4, ["goto", "fill"])
