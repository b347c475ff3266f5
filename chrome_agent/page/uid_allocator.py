"""Giving each renderer process of a page its own range of uids.

Chrome's node ids are unique within a renderer process and start again in the next. So when the page
moves to another process, its ids are shifted above every uid that it has shown, and each process that
holds its cross-site frames gets a prefix that is never used again.
"""

from pathlib import Path

from chrome_agent.page import page_record
from chrome_agent.snapshot.uids import UidNamespace

# The ceiling rises in steps, so that few commands have to write it.
_CEILING_STEP = 100
_MAX_FRAME_PROCESSES = 64


class UidAllocator:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.reload()

    def reload(self) -> None:
        """Load what another process has stored."""
        self._record = page_record.load(self._folder)
        self._main = UidNamespace("", self._record.shift)
        self._unsaved = False

    def namespace(self, process: str, *, main: bool) -> UidNamespace:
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
            stored.frame_processes = dict(list(known.items())[-_MAX_FRAME_PROCESSES:])
            self._unsaved = True
        return UidNamespace(f"f{known[process]}", 0)

    def save(self) -> None:
        """Call this before any new uid is shown."""
        self._raise_ceiling()
        if self._unsaved:
            page_record.save(self._folder, self._record)
            self._unsaved = False

    def _raise_ceiling(self) -> None:
        top = self._main.highest + self._main.shift
        if top > self._record.ceiling:
            self._record.ceiling = (top // _CEILING_STEP + 1) * _CEILING_STEP
            self._unsaved = True
