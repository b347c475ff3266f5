import asyncio
import shutil

import pytest

from chrome_agent.errors import Failure
from chrome_agent.store import visits
from chrome_agent.store.home import home
from tests.support.paths import SAMPLES


def add(number):
    asyncio.run(visits.add(visits.Visit(ts=number, url="https://a.test/", title="", page="p", browser="b")))


def test_the_sample_opens_and_survives_a_torn_line():
    path = shutil.copy(SAMPLES / "visits-v1.jsonl", home() / "visits.jsonl")
    with open(path, "ab") as file:
        file.write(b'{"version":1,"ts')
    add(7)
    found, warnings = asyncio.run(visits.load())
    assert [(each.ts, each.title) for each in found] == [(1900000000, "Example Domain"), (7, "")]
    assert str(path) in warnings[0]


def test_it_is_bounded_and_private(monkeypatch):
    monkeypatch.setattr(visits, "FILE_BYTES", 1000)
    for number in range(100):
        add(number)
    kept = [each.ts for each in asyncio.run(visits.load())[0]]
    assert 10 < len(kept) < 30 and kept == list(range(100 - len(kept), 100))
    assert {path.stat().st_mode & 0o777 for path in home().glob("visits*")} == {0o600}


@pytest.mark.parametrize(("content", "code"), [(b'{"version": 2}\n', "unsupported"), (b"\xff junk", "io")])
def test_a_newer_or_damaged_file_is_left_alone(content, code):
    path = home() / "visits.jsonl"
    path.write_bytes(content)
    for use in (lambda: add(1), lambda: asyncio.run(visits.load())):
        with pytest.raises(Failure, match=r"visits\.jsonl") as raised:
            use()
        assert raised.value.code == code
    assert path.read_bytes() == content
