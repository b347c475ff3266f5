"""CDP messages as log lines. Only the shape of their data is shown, since any string may hold a secret."""

import logging
from contextlib import suppress
from typing import Any

import orjson

from chrome_agent.cdp import codec

log = logging.getLogger("chrome_agent.cdp.traffic")

# Keys whose strings are Chrome's own words or ids, or a URL, from which the log's formatter takes credentials.
_SHOWN = frozenset(
    (
        "method",
        "type",
        "url",
        "reason",
        "errorText",
        "button",
        "frameId",
        "loaderId",
        "requestId",
        "sessionId",
        "targetId",
    )
)
# Keys whose numbers or names spell out what was typed or stored.
_HIDDEN = frozenset(("windowsVirtualKeyCode", "modifiers", "value", "headers", "cookies"))
_MAX_ITEMS = 4
_MAX_DEPTH = 4


def log_message(direction: str, data: bytes) -> None:
    with suppress(orjson.JSONDecodeError):
        log.debug("cdp %s %s", direction, orjson.dumps(_shape("", codec.loads(data), 0)).decode())


def _shape(key: str, value: Any, depth: int) -> Any:
    if isinstance(value, str):
        # A long URL is left out whole: cut short, a secret in it could no longer be recognised.
        is_plain = key in _SHOWN and len(value) <= 300 and not value.startswith(("data:", "javascript:"))
        return value if is_plain else f"<{len(value)} chars>"
    if key in _HIDDEN or (depth >= _MAX_DEPTH and isinstance(value, dict | list)):
        return "<hidden>"
    if isinstance(value, dict):
        return {name: _shape(name, each, depth + 1) for name, each in value.items()}
    if isinstance(value, list):
        return (
            f"<{len(value)} items>"
            if len(value) > _MAX_ITEMS
            else [_shape(key, each, depth + 1) for each in value]
        )
    return value
