"""Moving files over the connection, for a browser that cannot reach our disk: a remote one, or a snap."""

import base64
from collections.abc import AsyncIterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from chrome_agent.cdp.connection import CdpError
from chrome_agent.page.frame import Document

if TYPE_CHECKING:
    from chrome_agent.injected import results

_PIECE_BYTES = 1 << 20
# Some file systems keep times to two seconds.
_TIME_TOLERANCE_S = 2.0


async def browser_can_read(document: Document, paths: Sequence[Path]) -> bool:
    """Whether the browser finds the same files at these paths."""
    found = await _open_in_browser(document, [str(path) for path in paths])
    return len(found) == len(paths) and all(
        theirs
        and theirs["size"] == ours.st_size
        and abs(theirs["modified_ms"] / 1000 - ours.st_mtime) <= _TIME_TOLERANCE_S
        for theirs, ours in zip(found, map(Path.stat, paths), strict=True)
    )


async def send_files(document: Document, paths: Sequence[Path]) -> list[tuple[str, int]]:
    """Copy the files into the document, for `give_sent_files`. Returns the name and size of each."""
    import mimetypes

    await document.probe.scratch_file_input()
    sent = []
    for path in paths:
        with path.open("rb") as file:
            while piece := file.read(_PIECE_BYTES):
                await document.probe.append_to_file(base64.b64encode(piece).decode())
            sent.append((path.name, file.tell()))
        # For data.csv.gz the type is that of the content, which the file is not.
        mime, encoding = mimetypes.guess_type(path.name)
        await document.probe.finish_file(
            path.name, "" if encoding else mime or "", int(path.stat().st_mtime * 1000)
        )
    return sent


async def read_browser_file(document: Document, path: str) -> AsyncIterator[bytes]:
    """The pieces of a file on the browser's machine. Raises OSError if it cannot be read whole."""
    found = next(iter(await _open_in_browser(document, [path])), None)
    if found is None:
        raise OSError("the browser could not open it")
    for start in range(0, found["size"], _PIECE_BYTES):
        if (piece := await document.probe.read_scratch_file(start, start + _PIECE_BYTES)) is None:
            raise OSError("the browser could not read it")
        yield base64.b64decode(piece)


async def _open_in_browser(document: Document, paths: list[str]) -> "list[results.FileStat | None]":
    scratch = await document.probe.scratch_file_input()
    try:
        await document.session.send("DOM.setFileInputFiles", files=paths, backendNodeId=scratch["node"])
    except CdpError:
        return []
    return await document.probe.stat_scratch_files()
