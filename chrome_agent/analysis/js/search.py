"""Search by syntax pattern, with ast-grep."""

import re

from ast_grep_py import SgNode, SgRoot

from chrome_agent.errors import Failure
from chrome_agent.types import Json

_MAX_TEXT = 200
_HINT = (
    "Write one whole expression or statement, with $A for a node and $$$A for several: 'fetch($URL, $$$)'."
)


def search(source: bytes, pattern: str, limit: int | None) -> Json:
    if (
        SgRoot(re.sub(r"\$\$\$\w*", "a", pattern), "javascript").root().find(kind="ERROR")
        and "$$$" not in pattern
    ):
        raise Failure("bad_request", "The pattern is not JavaScript.", _HINT)
    try:
        found = SgRoot(source.decode(), "javascript").root().find_all(pattern=pattern)
    except RuntimeError:
        raise Failure("bad_request", "The pattern is not a single piece of JavaScript.", _HINT) from None
    names = dict.fromkeys(re.findall(r"(\$\$\$|\$)([A-Z][A-Z0-9_]*)", pattern))
    return {
        "counts": {"matches": len(found)},
        "matches": [_describe(match, list(names)) for match in found[:limit]],
    }


def _describe(match: SgNode, names: list[tuple[str, str]]) -> Json:
    start = match.range().start
    entry = {"at": f"{start.line + 1}:{start.column + 1}", "code": _shorten(match.text())}
    for sign, name in names:
        nodes = [match.get_match(name)] if sign == "$" else match.get_multiple_matches(name)
        entry[f"${name}"] = _shorten(", ".join(node.text() for node in nodes if node and node.is_named()))
    return entry


def _shorten(code: str) -> str:
    return " ".join(code[:_MAX_TEXT].split()) + "…" * (len(code) > _MAX_TEXT)
