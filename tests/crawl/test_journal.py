import shutil
from contextlib import closing

import pytest

from chrome_agent.crawl.job import CrawlRow
from chrome_agent.crawl.journal import Journal, journal_path
from chrome_agent.errors import Failure
from chrome_agent.store.home import home
from tests.support.paths import SAMPLES

SAMPLE = SAMPLES / "crawl-1"
TASK = {"macro": "order"}
ROWS = [
    CrawlRow(line=n, shown={"url": "https://shop.example/", "vars": {"item": f"tea {n}"}})
    for n in (2, 3, 4, 5)
]


@pytest.fixture
def out(tmp_path):
    shutil.copytree(SAMPLE, tmp_path / "crawl")
    return tmp_path / "crawl" / "results.jsonl"


def state(out, rows=ROWS, task=TASK, resume=True):
    with closing(Journal(out, task)) as journal:
        journal.open(rows, resume=resume, on_earlier_result=lambda _: None)
        return [
            "done" if journal.is_done(row) else "begun" if journal.was_started(row) else "new" for row in rows
        ]


def refused(out, code, said, **how):
    before = {path: path.read_bytes() for path in out.parent.iterdir()}
    with pytest.raises(Failure, match=said) as refusal:
        state(out, **how)
    assert refusal.value.code == code
    assert {path: path.read_bytes() for path in out.parent.iterdir()} == before


def test_the_first_format(out):
    assert state(out) == ["done", "begun", "new", "new"]


def test_a_result_torn_at_any_byte_is_dropped_and_its_row_stays_begun(out):
    whole = out.read_bytes()
    for cut in range(len(whole)):
        out.write_bytes(whole[:cut] + b"\0" * (cut % 3))
        assert state(out)[0] == "begun"
        assert out.read_bytes() == b""


def test_another_crawl_or_input_is_refused(out):
    refused(out, "bad_request", "there already", resume=False)
    refused(out, "bad_request", "another crawl", task={"cmd": "read"})
    refused(out, "bad_request", "Line 2 of the input", rows=ROWS[1:])
    refused(out, "bad_request", "Line 3 of the input", rows=[ROWS[0], CrawlRow(line=3, shown=ROWS[2].shown)])
    with closing(Journal(out, TASK)) as first:
        first.open(ROWS, resume=True, on_earlier_result=lambda _: None)
        refused(out, "busy", "Another crawl")


def test_a_damaged_newer_or_missing_file_is_refused_and_left(out):
    journal, results = journal_path(out), out.read_bytes()
    for foreign in (b"my notes\n" + results, results + b"my notes"):
        out.write_bytes(foreign)
        refused(out, "io", "results.jsonl is damaged")
    out.write_bytes(results)
    journal.write_text('{"version":2}\n')
    refused(out, "unsupported", "version 2")
    journal.write_text("")
    refused(out, "io", "journal is damaged")
    journal.unlink()
    refused(out, "not_found", "may have acted")


def test_the_lock_keeps_a_second_crawl_out_and_leaves_no_file(tmp_path):
    first, second = (Journal(tmp_path / "out.jsonl", {}) for _ in range(2))
    first.open([], resume=False, on_earlier_result=print)
    with pytest.raises(Failure, match="Another crawl"):
        second.open([], resume=True, on_earlier_result=print)
    second.close()
    assert len(list(home().glob("crawls/*"))) == 1
    first.close()
    assert list(home().glob("crawls/*")) == []
