import json

import msgspec
import pytest

from chrome_agent.browser import profile
from chrome_agent.errors import Failure
from chrome_agent.page import lease, page_record
from chrome_agent.store import files
from chrome_agent.store.home import checked_name
from tests.support.paths import SAMPLES


@pytest.mark.parametrize(
    ("name", "kind", "version"),
    [
        ("browser-v1", profile.BrowserRecord, profile.VERSION),
        ("page-v1", page_record.PageRecord, page_record.VERSION),
        ("lease-v1", lease.LeaseHolder, lease.VERSION),
    ],
)
def test_released_formats_open_whole(name, kind, version):
    path = SAMPLES / f"{name}.json"
    loaded = json.loads(msgspec.json.encode(files.load(path, kind, version)))
    assert loaded | json.loads(path.read_text()) == loaded


@pytest.mark.parametrize(("text", "code"), [('{"version":99}', "unsupported"), ('{"version":1,', "io")])
def test_a_newer_or_damaged_file_is_named_and_left_alone(tmp_path, text, code):
    path = tmp_path / "page.json"
    path.write_text(text)
    with pytest.raises(Failure) as caught:
        files.load(path, page_record.PageRecord, page_record.VERSION)
    assert (caught.value.code, str(path) in caught.value.error, path.read_text()) == (code, True, text)


@pytest.mark.parametrize("name", ["", ".", "..", "../x", "a/b", "a\\b", "a\0", "a\n", "-x", "x" * 65])
def test_names_cannot_leave_their_folder(name):
    with pytest.raises(Failure):
        checked_name("page", name)
