"""Getting the file at a URL, with the browser's cookies, and leaving the page where it is."""

import asyncio
import base64
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from chrome_agent.cdp.connection import Json
from chrome_agent.errors import Code, Failure
from chrome_agent.page.document import Document
from chrome_agent.page.downloads.transfers import Transfer, transfers
from chrome_agent.page.network.interception import Paused, Rule
from chrome_agent.page.page import Page
from chrome_agent.page.parts.downloads import Downloads
from chrome_agent.page.turn import Turn
from chrome_agent.store import inbox
from chrome_agent.verdict.landing import without_query

_SCRIPT = "files/fetch"
# Sorts first, so that no other rule is shown a response.
_RULE = "!download"
_BEGIN_PATIENCE = 5.0
# Kept back from the deadline, to cancel and reply.
RESERVE = 0.1


class File(NamedTuple):
    """A whole file in the state folder's tmp/."""

    path: Path
    suggested: str
    mime: str | None


async def fetch(turn: Turn, address: str, limit: int) -> File:
    document = await turn.frame.document()
    place = await document.call(_SCRIPT, "resolve", address)
    scheme = place and place["url"].partition(":")[0]
    if scheme not in ("http", "https", "blob", "data"):
        raise Failure(
            "bad_request", f"Cannot download {address[:200]!r}.", "Give an http, https, blob or data URL."
        )
    if scheme == "data":
        return _from_data(place["url"], limit)
    if place["own"] and not document.deaf and (file := await _from_within(document, place["url"], limit)):
        return file
    if scheme == "blob":
        raise _no_file("not_found", "This frame cannot read that blob.", "Use download on what offers it.")
    return await _by_navigating(turn, place["url"], limit)


async def finished(turn: Turn, transfer: Transfer) -> File:
    """Wait for a download of the browser's. One that the deadline cuts short is cancelled."""
    try:
        with suppress(TimeoutError):
            await asyncio.wait_for(transfer.ended.wait(), max(turn.left - RESERVE, 0.01))
        if transfer.state == "running":
            raise _no_file(
                "timeout",
                f"Time ran out after {transfer.received} bytes, and the download was cancelled.",
                "Give a longer timeout.",
            )
    finally:
        transfers(turn.page.pages).cancel(transfer, "failed")
    if transfer.state == "too_large":
        raise _too_large(transfer.limit or 0)
    if transfer.told.path is None:
        raise _broke_off()
    answers = (each.response for each in turn.page.traffic if each.url == transfer.url and each.response)
    mime = next((answer.get("mimeType") for answer in reversed(list(answers))), None)
    return File(Path(transfer.told.path), transfer.told.suggested_filename, mime)


def suggested_name(url: str, headers: Json) -> str:
    """What a response calls its file. `headers` has its names in lower case."""
    import mimetypes
    from email.message import Message
    from email.utils import collapse_rfc2231_value

    message = Message()
    message["content-disposition"] = headers.get("content-disposition", "").replace("\n", " ")
    names = [value for key, value in message.get_params([], "content-disposition") if key == "filename"]
    # filename* wins over filename, and comes as a tuple.
    given = next((name for name in names if not isinstance(name, str)), None) or next(iter(names), "")
    if isinstance(given, str):
        with suppress(UnicodeError):
            given = given.encode("latin-1").decode()
    if name := collapse_rfc2231_value(given):
        return name
    name = unquote(urlsplit(url).path.rpartition("/")[2]) if url.startswith("http") else ""
    suffix = "" if "." in name else mimetypes.guess_extension(_mime(headers) or "")
    return (name or "download") + (suffix or "")


def _mime(headers: Json) -> str | None:
    return str(headers.get("content-type", "")).partition(";")[0].strip().lower() or None


class _Staged:
    """A file being written, which is gone again unless it is kept."""

    def __init__(self, limit: int) -> None:
        self._limit = self.room = limit
        self._path = inbox.staging() / os.urandom(12).hex()

    def __enter__(self) -> "_Staged":
        self._path.touch(0o600, exist_ok=False)
        return self

    def __exit__(self, *_: object) -> None:
        self._path.unlink(missing_ok=True)

    def add(self, data: bytes) -> None:
        self.room -= len(data)
        if self.room < 0:
            raise _too_large(self._limit)
        with self._path.open("ab") as file:
            file.write(data)

    def keep(self, url: str, headers: Json) -> File:
        name = inbox.plain_name(suggested_name(url, headers))
        path = inbox.promise(self._path, name)
        inbox.deliver(self._path, path)
        return File(path, name, _mime(headers))


def _from_data(url: str, limit: int) -> File:
    from urllib.parse import unquote_to_bytes

    kind, comma, body = url.removeprefix("data:").partition("#")[0].partition(",")
    try:
        if not comma:
            raise ValueError("no comma")
        data = unquote_to_bytes(body)
        data = base64.b64decode(data + b"==") if kind.lower().endswith(";base64") else data
    except ValueError as error:
        raise Failure("bad_request", "That data URL is malformed.", "Check that it is whole.") from error
    with _Staged(limit) as staged:
        staged.add(data)
        return staged.keep(url, {"content-type": kind or "text/plain"})


async def _from_within(document: Document, url: str, limit: int) -> File | None:
    """None if the page may not fetch it: its content policy forbids that, or it redirects to another origin."""
    try:
        answer = await document.call(_SCRIPT, "open", url)
        if answer is None:
            return None
        _check_status(url, answer["status"])
        length = answer["headers"].get("content-length", "")
        if length.isdecimal() and int(length) > limit and "content-encoding" not in answer["headers"]:
            raise _too_large(limit)
        with _Staged(limit) as staged:
            while piece := await document.call(_SCRIPT, "read", staged.room):
                staged.add(base64.b64decode(piece["data"]))
                if piece["done"]:
                    return staged.keep(answer["url"], answer["headers"])
        raise _broke_off()
    finally:
        with suppress(Failure):
            document.call(_SCRIPT, "close")


class _AsAttachment:
    """Marks the answer to a navigation as a file, or drops it. Either way no document comes of it."""

    def __init__(self, page: Page) -> None:
        self._page = page
        self.status = 0
        self.error = ""
        self.mime: str | None = None

    async def __call__(self, paused: Paused) -> None:
        event = paused.event
        if "responseStatusCode" not in event and "responseErrorReason" not in event:
            return
        status, listed = event.get("responseStatusCode", 0), event.get("responseHeaders", [])
        headers = {each["name"].lower(): each["value"] for each in listed}
        if event["frameId"] != self._page.frames.main.id or (300 <= status < 400 and "location" in headers):
            paused.answer("Fetch.continueRequest")
            return
        self.status, self.error, self.mime = status, event.get("responseErrorReason", ""), _mime(headers)
        if not _has_file(status):
            paused.answer("Fetch.failRequest", errorReason="Aborted")
            return
        parameters = headers.get("content-disposition", "").partition(";")[2]
        paused.answer(
            "Fetch.continueResponse",
            responseCode=status,
            responseHeaders=[
                *(each for each in listed if each["name"].lower() != "content-disposition"),
                {"name": "Content-Disposition", "value": f"attachment;{parameters}"},
            ],
        )


async def _by_navigating(turn: Turn, url: str, limit: int) -> File:
    """A navigation carries every cookie, and neither CORS nor a content policy stands in its way."""
    page = turn.page
    downloads, answer, begun = page.part(Downloads), _AsAttachment(page), time.monotonic()
    here = page.frames.main.url
    async with transfers(page.pages).borrowed():
        try:
            downloads.limit, page.dialogs.staying = limit, True
            # What a service worker answers is never paused.
            page.session.send("Network.setBypassServiceWorker", bypass=True)
            pattern = {"resourceType": "Document", "requestStage": "Response"}
            await page.interception.set(_RULE, Rule([pattern], answer))
            referrer = here if here.startswith("http") else None
            went = await page.session.send(
                "Page.navigate", url=url, referrer=referrer, referrerPolicy="strictOriginWhenCrossOrigin"
            )
            if not answer.status:
                error = answer.error or went.get("errorText", "no answer")
                raise _no_file(
                    "navigation_failed", f"Could not fetch {_shown(url)}: {error}.", "Check the URL."
                )
            _check_status(url, answer.status)
            if not await page.until(lambda: downloads.since(begun), time.monotonic() + _BEGIN_PATIENCE):
                raise _broke_off()
        except asyncio.CancelledError:
            # Without the rule, a late answer would replace the page.
            page.session.send("Page.stopLoading")
            raise
        finally:
            downloads.limit, page.dialogs.staying = None, False
            page.session.send("Network.setBypassServiceWorker", bypass=False)
            page.spawn(page.interception.set(_RULE, None))
        return (await finished(turn, downloads.since(begun)[0]))._replace(mime=answer.mime)


def _has_file(status: int) -> bool:
    return 200 <= status < 300 and status not in (204, 205)


def _check_status(url: str, status: int) -> None:
    if not _has_file(status):
        hint = "Log in first." if status in (401, 403) else "Check the URL."
        failure = _no_file("navigation_failed", f"{_shown(url)} answered {status}; nothing was saved.", hint)
        failure.evidence["http_status"] = status
        raise failure


def _shown(url: str) -> str:
    return without_query(url)[:200]


def _too_large(limit: int) -> Failure:
    return _no_file(
        "too_large", f"The file has more than {limit} bytes, so it was cancelled.", "Raise max_bytes."
    )


def _broke_off() -> Failure:
    return _no_file(
        "navigation_failed",
        "The download was refused or broke off, and nothing was kept.",
        "Try again; network shows what the server answered.",
    )


def _no_file(code: Code, error: str, hint: str) -> Failure:
    return Failure(code, error, hint, downloaded=False)
