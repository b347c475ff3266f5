"""Giving files to an input, directly or through the chooser that a click opens."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from chrome_agent.actions.action import Action
from chrome_agent.actions.fields import SetValueGesture
from chrome_agent.actions.gestures.pointer import Click
from chrome_agent.actions.observations import ReadBack
from chrome_agent.actions.settle import settle_step
from chrome_agent.errors import Failure
from chrome_agent.page import file_transfer, targets
from chrome_agent.page.frame import Element
from chrome_agent.page.targets import Target
from chrome_agent.types import Json
from chrome_agent.verdict.values import ControlValue

if TYPE_CHECKING:
    from chrome_agent.injected import results

# How long to wait for the file chooser after the click's own work has ended.
_CHOOSER_TIMEOUT_S = 1.0
# How many files of a folder are looked for on the browser's side.
_FOLDER_SAMPLE = 20


class UploadSource(NamedTuple):
    """A file or a folder, and the names by which the page will know its files."""

    path: Path
    names: list[str]


class Upload(SetValueGesture):
    message_prefix = "Uploaded to"
    _input: Element

    def __init__(self, target: Target, sources: Sequence[UploadSource]) -> None:
        self._target, self._sources = target, sources
        self.requested = self._names = sorted(name for source in sources for name in source.names)
        self.before = []
        self._click: Click | None = None
        self._files_set = False
        self._by_path = True
        # What the input held once it was given files that were sent as bytes.
        self._received: list[str] | None = None

    async def prepare(self, action: Action) -> bool:
        self.element = await targets.locate(action.page_context, self._target, "upload")
        found = await self.element.probe.find_file_input()
        await self._choose_route()
        if "node" in found:
            self._input = self.element.document.element(found)
            self._check_accepts_sources(found)
            return True
        if not found["clickable"]:
            raise Failure(
                "not_actionable",
                f"{self.element.uid} is a field that takes no files.",
                "Aim at a file input, or at the button that opens the chooser.",
            )
        self._click = Click(self.element)
        return await self._click.prepare(action)

    async def dispatch(self, action: Action) -> None:
        if self._click and not await self._open_chooser(action, self._click):
            return
        document = self._input.document
        self.before = sorted(await self._input.probe.listen_for_files())
        if not self._by_path:
            await self._send_bytes()
            return
        paths = [str(source.path) for source in self._sources]
        folder = self._sources[0].path.is_dir()
        if folder:
            # Chrome cancels the listing of a folder for a tab that is behind another.
            await action.page.session.send("Page.bringToFront")
        self._files_set = True
        await document.session.send("DOM.setFileInputFiles", files=paths, backendNodeId=self._input.node)
        while folder and not await self._folder_listed():
            await action.page.wait_for_event(0.02)

    async def read_back(self, action: Action) -> ReadBack:
        return (
            ReadBack() if self._files_set and self._input.document.gone else await super().read_back(action)
        )

    async def current_value(self) -> ControlValue | None:
        if not self._files_set:
            return []
        if self._received is not None:
            return self._received
        return sorted(await self._input.document.probe.chosen_files(len(self._names)))

    async def _choose_route(self) -> None:
        """Given a path that it cannot read, Chrome hands the page an empty file and reports no error."""
        paths = [each.path.parent / name for each in self._sources for name in each.names[:_FOLDER_SAMPLE]]
        self._by_path = await file_transfer.browser_can_read(self.element.document, paths)
        if not self._by_path and any(source.path.is_dir() for source in self._sources):
            raise Failure(
                "unsupported",
                "The browser cannot read this folder, and only files can be sent to it.",
                "Upload its files, or an archive; or mount the folder at the same path where the browser runs.",
            )

    async def _send_bytes(self) -> None:
        sent = await file_transfer.send_files(self._input.document, [source.path for source in self._sources])
        self._files_set = True
        held = await self._input.probe.give_sent_files()
        self._received = sorted(
            name if (name, size) in sent else f"{name} ({size} bytes)" for name, size in held
        )

    async def _folder_listed(self) -> bool:
        """Chrome lists a folder before it tells the page. With scripts off, no event fires."""
        document = self._input.document
        return (
            await self.current_value() == self._names
            if document.scripts_disabled
            else bool(await document.probe.file_event_fired())
        )

    async def _open_chooser(self, action: Action, click: Click) -> bool:
        """False if something else got the click."""
        page, opened = action.page, list[Json]()

        def intercept(enabled: bool) -> "list[asyncio.Future[Json]]":
            page.dialogs.expecting_file_chooser = enabled
            return [each.send("Page.setInterceptFileChooserDialog", enabled=enabled) for each in sessions]

        sessions = {page.session, self.element.document.session}
        with ExitStack() as scope:
            for session in sessions:
                scope.enter_context(session.listening("Page.fileChooserOpened", opened.append))
            scope.callback(intercept, False)
            await asyncio.gather(*intercept(True))
            await click.dispatch(action)
            if not opened:
                await settle_step(action)
            if not opened and (
                action.input.interceptor or action.input.event_missing or action.document_replaced
            ):
                return False
            await page.wait_until(
                lambda: opened, min(time.monotonic() + _CHOOSER_TIMEOUT_S, action.page_context.deadline)
            )
        if not opened:
            raise Failure(
                "not_actionable",
                f"{self.element.uid} was clicked, but no file chooser opened.",
                "Run inspect: the click may have revealed the control. A hidden input takes a selector.",
            )
        frame = page.frames.get(opened[0]["frameId"])
        if frame is None or "backendNodeId" not in opened[0]:
            raise Failure(
                "unsupported",
                "The page asked through showOpenFilePicker, which cannot be given files.",
                "Look for a file input on the page.",
            )
        document = await frame.document()
        found = await document.probe.describe_file_input(await document.object_id(opened[0]["backendNodeId"]))
        self._input = document.element(found)
        self._check_accepts_sources(found)
        return True

    def _check_accepts_sources(self, file_input: "results.FileInput") -> None:
        folders = [source.path for source in self._sources if source.path.is_dir()]
        if file_input["folder"] and (len(self._sources) > 1 or not folders):
            raise Failure("not_actionable", "This input takes one folder.", "Give the folder's path.")
        if folders and not file_input["folder"]:
            raise Failure(
                "bad_request", f"{folders[0]} is a folder, and this input takes files.", "Name them."
            )
        if len(self._sources) > 1 and not file_input["multiple"]:
            raise Failure("not_actionable", "This input takes one file.", "Give one at a time.")
