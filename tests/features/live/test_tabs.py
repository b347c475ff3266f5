import pytest

from chrome_agent.errors import Failure
from chrome_agent.features.live.tabs import find_tab

TABS = [
    {
        "targetId": "FACE0123AB",
        "tabId": 71,
        "active": False,
        "title": "Inbox",
        "url": "https://mail.test/?key=s3",
    },
    {
        "targetId": "0BAD4567CD",
        "tabId": 72,
        "active": True,
        "title": "Straße 71",
        "url": "https://maps.test/",
    },
    {
        "targetId": "77AA8901EF",
        "tabId": 73,
        "active": False,
        "title": "Active faces",
        "url": "https://a.test/",
    },
]


@pytest.mark.parametrize(
    ("word", "tab"),
    [("active", 72), ("71", 71), ("face0123", 71), ("face", 73), ("STRASSE", 72), ("mail.test", 71)],
)
def test_pick(word, tab):
    assert find_tab(TABS, word)["tabId"] == tab


def test_several_matches_are_listed_without_their_queries():
    with pytest.raises(Failure) as raised:
        find_tab(TABS, "https://ma")
    error = raised.value.error
    assert (
        raised.value.code == "ambiguous" and "FACE0123" in error and "0BAD4567" in error and "s3" not in error
    )
