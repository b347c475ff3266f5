import json
import os
import stat
import time
from concurrent.futures import ThreadPoolExecutor

import msgspec
import pytest

from chrome_agent.errors import Failure
from chrome_agent.store import activity
from chrome_agent.store.files import write_private
from tests.support.paths import SAMPLES

SAMPLE = SAMPLES / "activity-v1.jsonl"
FOREVER = 1e6


def entry(n, days_ago=0):
    moment = time.time() - days_ago * 86_400
    return activity.ActivityEntry(version=1, ts=moment, front="pipe", browser="b", cmd="click", ok=True, ms=n)


def test_it_stays_within_its_size_and_drops_the_oldest(monkeypatch):
    monkeypatch.setattr(activity, "FILE_BYTES", 1000)
    monkeypatch.setattr(activity, "TOTAL_BYTES", 6000)
    log = activity.ActivityLog()
    for n in range(500):
        log.append(entry(n), 7)
        assert sum(path.stat().st_size for path in log.folder.iterdir()) <= 6000
    kept = [each.ms for each in log.read(7)]
    assert len(kept) > 30 and kept == list(range(499, 499 - len(kept), -1))
    assert {stat.S_IMODE(path.stat().st_mode) for path in log.folder.iterdir()} == {0o600}


def test_writers_at_once_lose_nothing(monkeypatch):
    monkeypatch.setattr(activity, "FILE_BYTES", 5000)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: activity.ActivityLog().append(entry(n), 7), range(2000)))
    assert sorted(each.ms for each in activity.ActivityLog().read(7)) == list(range(2000))


def test_what_is_too_old_is_not_shown_and_goes_with_the_next_day():
    log = activity.ActivityLog()
    log.append(entry(1, days_ago=9), 7)
    assert (len(list(log.read(10))), list(log.read(7))) == (1, [])
    (old,) = log.folder.iterdir()
    os.utime(old, (0, time.time() - 9 * 86_400))
    log.append(entry(2), 7)
    assert [each.ms for each in log.read(10)] == [2]


def test_the_released_format_opens_among_damaged_lines_and_a_newer_one_is_refused():
    log, damaged = activity.ActivityLog(), []
    path = log.folder / "2023-11-14.jsonl"
    write_private(path, b'{"version":1,"ts\n\xff\n' + SAMPLE.read_bytes() + b'{"vers')
    assert msgspec.to_builtins(list(log.read(FOREVER, damaged))) == [json.loads(SAMPLE.read_text())]
    assert damaged == [path]
    path.write_text('{"version":2}\n')
    with pytest.raises(Failure, match="2023-11-14"):
        list(log.read(FOREVER))


@pytest.mark.parametrize(
    ("url", "bare"),
    [
        ("https://ada:p@ss@a.test:8/x/@y;jsessionid=1?token=2#3", "https://a.test:8/x/@y"),
        ("https://a.test?next=/x", "https://a.test"),
        ("https://a.test/#/reset/1?x", "https://a.test/"),
        ("data:text/html,<input value=1>", "data:"),
        ("javascript:send('1')", "javascript:"),
        ("about:blank", "about:blank"),
        ("file:///tmp/a.html", "file:///tmp/a.html"),
    ],
)
def test_bare_url(url, bare):
    assert activity.bare_url(url) == bare
