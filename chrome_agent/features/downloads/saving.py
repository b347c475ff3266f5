"""Naming a response's file, and writing it so that only a whole one is kept."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from chrome_agent.features.downloads import failures
from chrome_agent.store import download_folder
from chrome_agent.types import Json


class DownloadedFile(NamedTuple):
    """A complete file in the state folder's tmp/."""

    path: Path
    suggested_name: str
    mime: str | None


def suggested_name(url: str, headers: Json) -> str:
    """The file name that a response suggests. The names in `headers` must be in lower case."""
    import mimetypes
    from email.message import Message
    from email.utils import collapse_rfc2231_value

    message = Message()
    message["content-disposition"] = headers.get("content-disposition", "").replace("\n", " ")
    names = [value for key, value in message.get_params([], "content-disposition") if key == "filename"]
    # filename* wins over filename, and comes as a tuple.
    filename = next((name for name in names if not isinstance(name, str)), None) or next(iter(names), "")
    if isinstance(filename, str):
        with suppress(UnicodeError):
            filename = filename.encode("latin-1").decode()
    if name := collapse_rfc2231_value(filename):
        return name
    name = unquote(urlsplit(url).path.rpartition("/")[2]) if url.startswith("http") else ""
    suffix = "" if "." in name else mimetypes.guess_extension(mime_of(headers) or "")
    return (name or "download") + (suffix or "")


def mime_of(headers: Json) -> str | None:
    return str(headers.get("content-type", "")).partition(";")[0].strip().lower() or None


class PartialFile:
    """A file being written, which is deleted at the end of the block unless it is committed."""

    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = self.bytes_left = max_bytes
        self._path = (
            download_folder.staging_folder() / f"{os.urandom(12).hex()}{download_folder.PARTIAL_SUFFIX}"
        )

    def __enter__(self) -> "PartialFile":
        # The file stays open, which is how others tell it from an abandoned one.
        self._file = open(self._path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600))
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(OSError):
            self._file.close()
        self._path.unlink(missing_ok=True)

    def write(self, data: bytes) -> None:
        self.bytes_left -= len(data)
        if self.bytes_left < 0:
            raise failures.too_large(self._max_bytes)
        self._file.write(data)

    def commit(self, url: str, headers: Json, scrub: Callable[[str], str] = str) -> DownloadedFile:
        """`scrub` keeps secrets out of the file's name, since a path is never redacted."""
        name = download_folder.safe_filename(scrub(suggested_name(url, headers)))
        return DownloadedFile(self.commit_as(name), name, mime_of(headers))

    def commit_as(self, name: str) -> Path:
        self._file.close()
        path = download_folder.reserve_path(self._path, name)
        download_folder.move_into_place(self._path, path)
        return path
