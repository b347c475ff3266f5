"""The input's records as rows to run: a URL each, or a macro's parameters."""

import codecs
import io
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from chrome_agent.crawl import table
from chrome_agent.crawl.job import CrawlRow
from chrome_agent.crawl.table import BARE, InputRecord, plain
from chrome_agent.errors import Failure
from chrome_agent.macros import binding, placeholders
from chrome_agent.macros.format import Macro
from chrome_agent.secrets.credentials import is_credential
from chrome_agent.secrets.redaction import REDACTED
from chrome_agent.store import text
from chrome_agent.urls import full_url

# The likeliest first.
_URL_COLUMNS = ("url", "urls", "pageurl", "uri", "link", "links", "href", "website", "webaddress")
_OPENERS = ("goto", "navigate_and_read")
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b")
_UNDECODED = re.compile(r"[\ufffd\ud800-\udfff]")
PASSWORD = re.compile(r"(?:(?<=://)|^)([^\s/?#:@]*:)(?!//)([^\s/?#]+)@")


class RowSource:
    """May be gone through more than once."""

    def __init__(
        self,
        path: Path | None,
        *,
        encoding: str | None = None,
        column: str | None = None,
        macro: Macro | None = None,
        constants: dict[str, str] | None = None,
    ) -> None:
        """No `path` is stdin."""
        self.name = str(path or "The input")
        self.unused: set[str] = set()
        # The lines that read as the header does, and are run as values.
        self.like_header: set[int] = set()
        self._suffix = path.suffix.lower() if path else ""
        self._macro, self._constants, self._column = macro, constants or {}, column
        self._url_columns = (plain(column),) if column else _URL_COLUMNS
        self._params = binding.parameters(macro) if macro else {}
        self._secret = {
            name for name, param in self._params.items() if param.secret or is_credential(name, in_body=True)
        }
        for step in macro.steps if macro else ():
            for field in (step.do, *placeholders.form_fields(step.do)):
                self._secret.update(placeholders.used(field) if field.get("secret") else ())
        self._needs_url = macro is None or macro.steps[0].do.get("cmd") not in _OPENERS
        if macro:
            binding.values(macro.name, self._params, dict.fromkeys(self._params, "") | self._constants)
        self._text = _open(path, self.name, encoding)

    def __iter__(self) -> Iterator[CrawlRow]:
        self._text.seek(0)
        wanted = {*map(plain, self._params), *(self._url_columns if self._needs_url else ())}
        lines = iter(self._text.readline, "")
        for record in table.records(lines, self._suffix, wanted, urls=self._macro is None):
            # Where each row needs a URL, a repeat of the header cannot be a row.
            if record.like_header and self._needs_url and not any(map(table.is_url, record.values.values())):
                continue
            row = CrawlRow(line=record.line, shown={"url": None})
            try:
                self._fill(row, record)
            except Failure as failure:
                row.problem, row.hint = f"Line {row.line}: {failure.error}", failure.hint
            yield row

    def close(self) -> None:
        self._text.close()

    def _fill(self, row: CrawlRow, record: InputRecord) -> None:
        if record.problem:
            raise _bad(record.problem)
        if record.like_header and not self._needs_url:
            if len(record.values) > 1:
                raise _bad(
                    "It repeats the header.",
                    "Empty the line, or give the rows as JSON lines if it is one of them.",
                )
            self.like_header.add(record.line)
        if self._needs_url:
            names = self._url_columns if self._column else (*self._url_columns, BARE)
            given = next((_value(record, name) for name in names if name in record.values), "").strip()
            shown = row.shown["url"] = _without_password(given) or None
            if not shown:
                raise _bad(f"It has no {self._column or 'url'}.")
            row.url = _checked(given, shown)
        if self._macro:
            self._fill_vars(row, record, self._macro)

    def _fill_vars(self, row: CrawlRow, record: InputRecord, macro: Macro) -> None:
        columns = {name: plain(name) for name in self._params}
        if BARE in record.values and not self._needs_url:
            columns[self._only_parameter()] = BARE
        own = {name: _value(record, column) for name, column in columns.items()}
        own = {name: value if name in self._secret else value.strip() for name, value in own.items()}
        own = {name: value for name, value in own.items() if value}
        self.unused |= record.values.keys() - {*columns.values(), *self._url_columns, BARE, ""}
        row.vars = self._constants | own
        row.shown["vars"] = {
            name: REDACTED if name in self._secret else _without_password(value)
            for name, value in own.items()
        }
        try:
            values = binding.values(macro.name, self._params, row.vars)
        except Failure as failure:
            raise _bad(failure.error, "Give it in a column of that name, or with --var.") from None
        if not self._needs_url:
            first = placeholders.filled(macro.steps[0].do, values | dict.fromkeys(self._secret, REDACTED))
            row.shown["url"] = _without_password(str(first.get("url")))

    def _only_parameter(self) -> str:
        free = [name for name in self._params if name not in self._constants]
        needed = [
            n for n in free if self._params[n].required and not isinstance(self._params[n].default, str)
        ]
        if len(needed or free) != 1:
            raise _bad("It does not say which parameter it is.", "Use CSV with a header, or JSON lines.")
        return (needed or free)[0]


def _open(path: Path | None, name: str, encoding: str | None) -> io.TextIOWrapper:
    try:
        b" ".decode(encoding or "utf-8", errors="replace")
        data: BinaryIO = path.open("rb") if path else io.BytesIO(sys.stdin.buffer.read())
    except (LookupError, UnicodeError):
        raise _bad(f"There is no encoding {encoding!r}.", "Give one such as cp1252.") from None
    except FileNotFoundError:
        raise Failure("not_found", f"There is no file {path}.", "Check --file.") from None
    if not data.seekable():
        with data:
            data = io.BytesIO(data.read())
    head = data.read(4)
    if head.startswith(_WORKBOOKS):
        data.close()
        raise _bad(f"{name} is a workbook or an archive, not text.", "Save it as CSV.")
    # Only the head tells which way round UTF-16 is.
    if not encoding or codecs.lookup(encoding).name == "utf-16":
        encoding = text.detect_encoding(head)
    return io.TextIOWrapper(data, encoding, errors="replace", newline="")


def _value(record: InputRecord, name: str) -> str:
    value = record.values.get(name)
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, str | None):
        raise _bad("It has a list or an object where text belongs.")
    if value and _UNDECODED.search(value):
        raise _bad("It is not valid UTF-8 or UTF-16.", "Save the file as UTF-8, or give --encoding cp1252.")
    return value or ""


def _checked(url: str, shown: str) -> str:
    try:
        full = full_url(url)
    except Failure:
        full = ""
    sound = table.is_url(url) and url.isprintable()
    if not (sound and full.lower().startswith(("http://", "https://", "file://"))):
        raise _bad(f"{shown[:200]!r} is not an http, https or file URL.")
    return full


def _without_password(url: str) -> str:
    return PASSWORD.sub(rf"\1{REDACTED}@", url) if "@" in url else url


def _bad(cause: str, hint: str = "Correct the row, then run again with --resume.") -> Failure:
    return Failure("bad_request", cause, hint)
