"""The JavaScript that runs in pages, bundled from js/."""

import zlib
from functools import cache
from pathlib import Path
from typing import NamedTuple

import orjson

_FOLDER = Path(__file__).parent / "js"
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


@cache
def source(name: str) -> str:
    """The text of js/NAME.js."""
    return (_FOLDER / f"{name}.js").read_text(encoding="utf-8")


@cache
def bundles() -> Bundles:
    tracker = "\n".join([source("cause"), *(source(f"tracker/{name}") for name in _TRACKER)])
    probe = "\n".join([source("cause"), *(source(f"probe/{name}") for name in _PROBE)])
    world = f"w{zlib.crc32((tracker + probe).encode()):08x}"

    def called(body: str) -> str:
        return f'(function (channel) {{"use strict";\n{body}\n}})({orjson.dumps(world).decode()})'

    return Bundles(world, called(tracker), called(probe))
