"""What became of keys sent to a terminal or a code editor, whose own field holds nothing."""

import base64
import re
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from typing import Any

import orjson

from chrome_agent.actions.observations import ReadBack
from chrome_agent.page.frame import Element
from chrome_agent.types import Json

_MAX_OUTPUT = 2000
_MAX_FRAMES = 2000
_TEXT_FRAME = 1
_ESCAPES = re.compile(
    r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)|[()][0-9A-B]|[@-_=>])|[\x00-\x08\x0b-\x1f\x7f]"
)


class ConsumedKeys:
    """Compares what the widget draws. A terminal on a canvas draws no text, so its socket is listened to as well."""

    def __init__(self, element: Element, *, terminal: bool) -> None:
        self._element, self._terminal = element, terminal
        self._drawn_before = ""
        self._frames: list[Json] = []
        self._listening = ExitStack()

    async def start(self) -> None:
        self._drawn_before = await self._element.probe.drawn_text()
        if self._terminal:
            self._listening.enter_context(
                self._element.document.session.listening("Network.webSocketFrameReceived", self._on_frame)
            )

    def stop(self) -> None:
        self._listening.close()

    async def read_back(self) -> ReadBack:
        drawn = await self._element.probe.drawn_text()
        old_lines = set(self._drawn_before.splitlines())
        new_text = "\n".join(line for line in drawn.splitlines() if line not in old_lines).strip()
        if not self._terminal:
            return ReadBack(keys_consumed=drawn != self._drawn_before)
        output = (
            new_text
            or _ESCAPES.sub(
                "", "".join(text for frame in self._frames for text in _terminal_text(frame))
            ).strip()
        )
        scrubbed = self._element.document.tab.secrets.scrub(output)
        return ReadBack(
            keys_consumed=bool(output) or drawn != self._drawn_before,
            terminal_output=scrubbed[-_MAX_OUTPUT:] or None,
        )

    def _on_frame(self, event: Json) -> None:
        if len(self._frames) < _MAX_FRAMES:
            self._frames.append(event["response"])


def _terminal_text(frame: Json) -> Iterator[str]:
    """Terminals send their output bare, or in a small JSON envelope such as ["stdout", text]."""
    data = frame["payloadData"]
    if frame["opcode"] != _TEXT_FRAME:
        # Other binary protocols on the page, such as a kernel's, have NULs in their headers.
        if b"\0" not in (raw := base64.b64decode(data)):
            yield raw.decode(errors="replace")
        return
    envelope: Any = data
    with suppress(orjson.JSONDecodeError):
        envelope = orjson.loads(data) if data[:1] in "[{" else data
    if isinstance(envelope, list) and len(envelope) == 2:
        envelope = envelope[1]
    elif isinstance(envelope, dict) and len(envelope) <= 3:
        envelope = envelope.get("data", envelope.get("output"))
    if isinstance(envelope, str):
        yield envelope
