"""The JavaScript that runs in pages, bundled from src/."""

import zlib
from functools import cache
from pathlib import Path
from typing import NamedTuple

import orjson

_FOLDER = Path(__file__).parent
_TRACKER = ("causes", "schedulers", "messages", "requests", "witness")
_PROBE = (
    *("core", "dom", "queries", "styles", "traits", "changes", "blame", "messages"),
    *("watch", "work", "aim", "delivery", "fields", "panes", "rows", "unspoken", "boot"),
)


class Bundles(NamedTuple):
    # Names the isolated world and the events between worlds. It follows the source, so that a page
    # never mixes the scripts of two releases.
    world: str
    tracker: str
    probe: str


def source(name: str) -> str:
    """The text of src/NAME.js."""
    return _read(f"src/{name}.js")


def all_sources() -> list[str]:
    """The text of every file in src/."""
    return [path.read_text(encoding="utf-8") for path in (_FOLDER / "src").rglob("*.js")]


def readability() -> str:
    """The text of Mozilla's Readability."""
    return _read("vendor/readability/Readability.js")


@cache
def _read(path: str) -> str:
    return (_FOLDER / path).read_text(encoding="utf-8")


@cache
def bundles() -> Bundles:
    tracker = "\n".join([source("cause"), *(source(f"tracker/{name}") for name in _TRACKER)])
    probe = "\n".join([source("cause"), *(source(f"probe/{name}") for name in _PROBE)])
    world = f"w{zlib.crc32((tracker + probe).encode()):08x}"

    def called(body: str) -> str:
        return f'(function (channel) {{"use strict";\n{body}\n}})({orjson.dumps(world).decode()})'

    return Bundles(world, called(tracker), called(probe))
