"""upload."""

import os

import pytest

from tests.support.agent import verdict

SHOW = "<p id=o></p><script>show = async input => { const [file] = input.files; input.value = ''; o.textContent = 'Read ' + await file.text() }</script>"


@pytest.fixture
def note(tmp_path):
    path = tmp_path / "nöte 1.txt"
    path.write_text("hello")
    return str(path)


@pytest.mark.parametrize(
    "html",
    [
        "<input id=t type=file onchange=show(this)>",
        "<label id=t for=f>Attach</label><input id=f type=file hidden onchange=show(this)>",
        "<div id=t>Drop here<input type=file hidden onchange=show(this)></div>",
        "<button id=t onclick='setTimeout(() => f.click(), 100)'>Attach</button><input id=f type=file hidden onchange=show(this)>",
        "<button id=t onclick=\"Object.assign(document.createElement('input'), {type: 'file', onchange() { show(this) }}).click()\">Attach</button>",
    ],
    ids=["input", "label", "wrapper", "chooser", "detached"],
)
def test_the_page_gets_the_file_though_it_clears_the_input(agent, note, html):
    agent.open(html + SHOW)
    reply = agent.upload(selector="#t", files=[note])
    assert reply["next"] == "proceed" and reply["value"]["actual"] == ["nöte 1.txt"], reply
    assert "Read hello" in reply["delta"] and "dialogs" not in reply


def test_a_chooser_in_a_cross_site_frame(agent, site, note):
    inner = site.page(
        f"<button onclick=f.click()>Attach</button><input id=f type=file hidden onchange=show(this)>{SHOW}"
    )
    agent.open(f"<iframe src=$OTHER{inner}></iframe>")
    assert "Read hello" in agent.upload(uid=agent.uid("button", "Attach"), files=[note])["delta"]


def test_the_request_that_it_starts_is_followed(agent, note):
    agent.open(
        "<input type=file onchange=\"fetch('/up?status=413&ms=100', {method: 'POST', body: this.files[0]})\">"
    )
    assert verdict(agent.upload(selector="input", files=[note])) == ("changed", "request_failed", "confirm")


def test_several_files_again_and_a_folder(agent, note, tmp_path):
    other = tmp_path / "sub" / "b.txt"
    other.parent.mkdir()
    other.write_text("b")
    agent.open(
        "<input id=one type=file><input id=many type=file multiple><input id=tree type=file webkitdirectory>"
    )
    assert "verdict" not in agent.refused(
        "upload", "not_actionable", selector="#one", files=[note, str(other)]
    )
    agent.refused("upload", "bad_request", selector="#many", files=[str(tmp_path)])
    for _ in range(2):
        assert agent.upload(selector="#many", files=[note, str(other)])["value"]["verbatim"]
    reply = agent.upload(selector="#tree", files=[str(other.parent)])
    assert (reply["next"], reply["value"]["actual"]) == ("proceed", ["sub/b.txt"])


def test_a_folder_in_a_tab_that_is_behind_another(agent, note, tmp_path):
    agent.open("<input type=file webkitdirectory><a href=/front target=_blank>Open</a>")
    front = agent.click(selector="a")["opened"][0]["page"]
    reply = agent.upload(selector="input", files=[str(tmp_path)])
    agent.tabs(action="close", page=front)
    assert (reply["next"], reply["value"]["actual"]) == ("proceed", [f"{tmp_path.name}/nöte 1.txt"])


def test_a_folder_in_place_of_another_that_the_page_then_clears(agent, tmp_path):
    for name in ("first", "second"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "a.txt").write_text(name)
    agent.open(f"<input id=t type=file webkitdirectory>{SHOW}")
    agent.upload(selector="#t", files=[str(tmp_path / "first")])
    agent.js("void (t.onchange = () => show(t))")
    reply = agent.upload(selector="#t", files=[str(tmp_path / "second")])
    assert reply["value"]["actual"] == ["second/a.txt"] and "Read second" in reply["delta"]


def test_paths_are_checked_before_the_click(agent, note, tmp_path):
    agent.open("<button onclick='clicked = true'>Attach</button>")
    agent.refused("upload", "not_found", selector="button", files=[note, str(tmp_path / "absent")])
    agent.refused("upload", "bad_request", selector="button", files=[])
    if hasattr(os, "mkfifo"):
        os.mkfifo(tmp_path / "pipe")
        agent.refused("upload", "bad_request", selector="button", files=[str(tmp_path / "pipe")])
    assert agent.js("window.clicked") is None
    assert (
        "no file chooser"
        in agent.refused("upload", "not_actionable", selector="button", files=[note])["error"]
    )


@pytest.mark.parametrize("html", ["<input type=file disabled>", "<input>"])
def test_a_field_that_takes_no_file(agent, note, html):
    agent.open(html)
    assert "verdict" not in agent.refused("upload", "not_actionable", selector="input", files=[note])


def test_a_click_that_opens_a_chooser_says_so(agent):
    agent.open("<button onclick=f.click()>Attach</button><input id=f type=file hidden>")
    reply = agent.click(selector="button")
    assert reply["next"] == "confirm" and reply["dialogs"][0]["type"] == "file_chooser"
