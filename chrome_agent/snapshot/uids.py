"""Names for nodes.

Chrome's node ids are unique within a renderer process and start again in the next. So when the page
moves to another process, its ids are shifted above every uid that it has shown, and each process that
holds its cross-site frames gets a prefix that is never used again.
"""

import re
from pathlib import Path

from chrome_agent.errors import Failure
from chrome_agent.page import page_record

_UID = re.compile(r"(f\d{1,9})?n(\d{1,15})")
# The ceiling rises in steps, so that few commands have to write it.
_STEP = 100
_FRAME_PROCESSES = 64


class UidNamespace:
    """The uids of one process."""

    def __init__(self, prefix: str, shift: int) -> None:
        self.prefix = prefix
        self.shift = shift
        self.highest = 0

    def uid(self, node: int) -> str:
        if node > self.highest:
            self.highest = node
        return f"{self.prefix}n{node + self.shift}"

    def node(self, uid: str) -> int | None:
        """The node that `uid` would name here."""
        match = _UID.fullmatch(uid)
        if match and (match[1] or "") == self.prefix and 0 < int(match[2]) - self.shift < 2**31:
            return int(match[2]) - self.shift
        return None


class UidAllocator:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.reload()

    def reload(self) -> None:
        """Take up what another process has stored."""
        self._record = page_record.load(self._folder)
        self._main = UidNamespace("", self._record.shift)
        self._unsaved = False

    def space(self, process: str, *, main: bool) -> UidNamespace:
        stored = self._record
        if main and process != stored.process:
            self._raise_ceiling()
            stored.process, stored.shift = process, stored.ceiling
            self._main = UidNamespace("", stored.shift)
            self._unsaved = True
        if process == stored.process:
            return self._main
        known = stored.frame_processes
        if process not in known:
            known[process] = max(known.values(), default=0) + 1
            stored.frame_processes = dict(list(known.items())[-_FRAME_PROCESSES:])
            self._unsaved = True
        return UidNamespace(f"f{known[process]}", 0)

    def save(self) -> None:
        """Must come before any new uid is shown."""
        self._raise_ceiling()
        if self._unsaved:
            page_record.save(self._folder, self._record)
            self._unsaved = False

    def _raise_ceiling(self) -> None:
        top = self._main.highest + self._main.shift
        if top > self._record.ceiling:
            self._record.ceiling = (top // _STEP + 1) * _STEP
            self._unsaved = True


def is_uid(text: str) -> bool:
    return bool(_UID.fullmatch(text))


def checked_uid(text: str) -> str:
    if not is_uid(text):
        raise Failure(
            "bad_request",
            f"{text[:80]!r} is not a uid.",
            "A uid looks like n82 and comes from inspect. For CSS, use selector.",
        )
    return text
