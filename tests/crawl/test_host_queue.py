import math
import random
from collections import Counter

import pytest

from chrome_agent.crawl.host_queue import HostQueue, QueuedRow, host_key, parse_retry_after
from chrome_agent.crawl.job import CrawlRow

NOON = "Sun, 06 Nov 1994 12:00:00 GMT"


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"Retry-After": "7"}, 7),
        ({"retry-after": " 1.5\n9"}, 1.5),
        ({"Retry-After": "Sun, 06 Nov 1994 12:01:30 GMT", "Date": NOON}, 90),
        ({"Retry-After": NOON}, 0),
        *(({"Retry-After": value}, None) for value in ("soon", "-1", "nan", "²", "")),
        ({}, None),
    ],
)
def test_retry_after(headers, seconds):
    assert parse_retry_after(headers) == seconds


def test_spellings_of_a_host_share_its_limit():
    assert {host_key(url) for url in ("A.example/x", "http://a.example.:80", "https://u@a.example:443/")} == {
        "a.example"
    }


def test_pauses_grow_until_the_host_serves_again():
    hosts, now, pauses = HostQueue(1, 0), 0, []
    for served in (False, False, False, True, False):
        hosts.add(QueuedRow(0, CrawlRow(line=1), "a"))
        pauses.append(max(0, hosts.next_start_time() - now))
        now += pauses[-1] + 1e-6
        hosts.release(hosts.take(now), succeeded=served)
        if not served:
            hosts.throttle("a", now, None)
    hosts.add(QueuedRow(0, CrawlRow(line=1), "a"))
    assert 0 < pauses[1] < pauses[2] < pauses[3]
    assert hosts.next_start_time() - now < pauses[2]


@pytest.mark.parametrize("seed", range(20))
def test_no_limit_or_pause_is_broken_and_no_row_lost(seed):
    dice = random.Random(seed)
    limit, delay = dice.randint(1, 3), dice.choice([0, 0.25])
    hosts, now, running, done, opens = HostQueue(limit, delay), 0.0, [], [], Counter()
    for line in range(60):
        hosts.add(QueuedRow(0, CrawlRow(line=line), dice.choice("abc")))
    while hosts.waiting or running:
        while ticket := hosts.take(now):
            assert now >= max(opens[ticket.host], ticket.due)
            opens[ticket.host] = now + delay
            running.append(ticket)
            assert sum(each.host == ticket.host for each in running) <= limit
        assert hosts.next_start_time() > now
        if not running:
            now = hosts.next_start_time()
            assert now < math.inf
            continue
        now += dice.random()
        hosts.release(ticket := running.pop(dice.randrange(len(running))), succeeded=True)
        if dice.random() < 0.3:
            hosts.throttle(ticket.host, now, asked := dice.randrange(5))
            opens[ticket.host], ticket.due = max(opens[ticket.host], now + asked), now + 0.5
            hosts.add(ticket)
        else:
            done.append(ticket.row.line)
    assert sorted(done) == list(range(60))
