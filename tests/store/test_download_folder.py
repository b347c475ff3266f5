import random

import pytest

from chrome_agent.features.downloads.saving import suggested_name
from chrome_agent.store import download_folder


@pytest.mark.parametrize(
    ("suggested", "name"),
    [
        ("../../report.csv", "report.csv"),
        ("C:\\temp\\a.txt", "a.txt"),
        ("..", "download"),
        (".profile", "profile"),
        ("nul.txt", "_nul.txt"),
        ("a\nb\u202e.txt", "a_b_.txt"),
        ("é" * 300 + ".tar.gz", "é" * 80 + ".tar.gz"),
    ],
)
def test_plain_names(suggested, name):
    assert download_folder.safe_filename(suggested) == name


def test_any_name_gets_a_place_of_its_own_in_the_folder():
    chance, paths = random.Random(7), set()
    for number in range(300):
        name = "".join(chance.choices("./\\\0 aé:\ud800", k=chance.randrange(6)))
        path = download_folder.reserve_path(download_folder.staging_folder() / str(number), name)
        assert path.parent == download_folder.folder() and path not in paths and not path.exists()
        paths.add(path)


@pytest.mark.parametrize(
    ("disposition", "name"),
    [
        ('attachment; filename="a b.csv"', "a b.csv"),
        ("attachment; filename=x.csv; filename*=UTF-8''%C3%A9.csv", "é.csv"),
        ("attachment; filename=\xc3\xa9.csv", "é.csv"),
        ("inline", "last part.csv"),
    ],
)
def test_what_a_response_calls_its_file(disposition, name):
    headers = {"content-disposition": disposition, "content-type": "text/csv; charset=utf-8"}
    assert suggested_name("http://127.0.0.1/files/last%20part?key=1", headers) == name
