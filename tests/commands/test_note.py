from pathlib import Path

import pytest

from chrome_agent.features.notes.sites import site_of


@pytest.mark.parametrize(
    ("address", "site"),
    [
        ("https://me:pw@WWW.Example.com:8443/a?b", "example.com"),
        ("127.0.0.1:3000", "localhost:3000"),
        ("app.localhost:3000/x", "app.localhost:3000"),
        ("bücher.de", "xn--bcher-kva.de"),
        ("faß.de", "xn--fa-hia.de"),
        ("．．", None),
        ("a＼b", None),
        ("../etc", None),
        ("two words", None),
    ],
)
def test_sites(address, site):
    assert site_of(address) == site


def test_notes_come_with_the_first_goto_and_again_when_edited(home, site):
    agent, url = home.pipe(site), site.origin + site.page("<p>Hi")
    agent.note(host="example.com", add="Parent")
    agent.note(host="shop.example.com", add="Child")
    assert [each["text"] for each in agent.note(host="a.shop.example.com")["notes"]] == [
        "- Child",
        "- Parent",
    ]
    assert agent.note(host="notexample.com")["notes"] == []
    agent.note(host="localhost:1", add="Another port")
    path = Path(agent.note(host=url, add="Press Enter")["path"])
    (note,) = agent.goto(url=url)["notes"]
    assert (note["text"], note["path"], note["age_days"]) == ("- Press Enter", str(path), 0)
    assert "notes" not in agent.goto(url=url)
    path.write_text("# Édited\r\n", encoding="utf-16")
    assert agent.goto(url=url)["notes"][0]["text"] == "# Édited"
    agent.macro(action="record", name="visit")
    assert [each["name"] for each in agent.goto(url=url)["macros"]] == ["visit"]
    assert ["Édited" in home.cli("goto", url, "--page", "cli").stdout for _ in range(2)] == [True, False]
    path.write_bytes(b"caf\xe9 au lait")
    assert str(path) in agent.goto(url=url)["warnings"][0]
    agent.refused("note", "io", host=url, add="More")
    assert path.read_bytes() == b"caf\xe9 au lait"


@pytest.mark.no_browser
def test_notes_stored_under_the_idna_2003_spelling_are_found(home, site):
    agent = home.pipe(site)
    agent.note(host="fass.de", add="Stored")
    added = agent.note(host="faß.de", add="New")["notes"]
    assert [(each["host"], each["text"]) for each in added] == [
        ("xn--fa-hia.de", "- New"),
        ("fass.de", "- Stored"),
    ]
    assert [each["text"] for each in agent.note(host="fass.de")["notes"]] == ["- Stored"]
