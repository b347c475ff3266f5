"""The text of the JavaScript that runs in pages."""

import zlib
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

_FOLDER = Path(__file__).parent

# The scripts that Python sends as text, instead of calling them through probe.py.
ScriptName = Literal[
    "add",
    "call",
    "checkpoints/indexed-db",
    "checkpoints/storage",
    "console/printable",
    "disguise",
    "instruments/value",
    "plain",
    "secrets/mask",
    "surroundings/clipboard",
    "surroundings/clock",
    "surroundings/measure",
    "surroundings/prompt-rules",
    "vectors/harness",
    "video/renew",
    "video/watch",
    "webmcp/tools",
]


class Bundles(NamedTuple):
    # Names the isolated world and the events between worlds. It follows the bundles, so that a page
    # never mixes the scripts of two releases.
    world: str
    tracker: str
    probe: str


def source(name: ScriptName) -> str:
    """The text of src/NAME.js."""
    return _read(f"src/{name}.js")


def expression(name: str) -> str:
    """A script that the probe loads on demand, as an expression."""
    return f"({_read(f'src/{name}.js').rstrip().removesuffix(';')}\n)"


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
    """Each file in dist/ is a function of the world's name. `npm run build` makes them from src/."""
    tracker, probe = _read("dist/tracker.js"), _read("dist/probe.js")
    world = f"w{zlib.crc32((tracker + probe).encode()):08x}"
    return Bundles(world, f'{tracker}("{world}")', f'{probe}("{world}")')
