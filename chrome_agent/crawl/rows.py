"""Turns the input's records into rows to run, each with a URL, a macro's parameters, or both."""

import codecs
import io
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from chrome_agent.crawl import table
from chrome_agent.crawl.job import CrawlRow
from chrome_agent.crawl.table import UNNAMED_COLUMN, InputRecord, normalize_column
from chrome_agent.errors import Failure
from chrome_agent.macros import binding, placeholders
from chrome_agent.macros.format import Macro
from chrome_agent.secrets.credentials import is_credential
from chrome_agent.secrets.redaction import REDACTED
from chrome_agent.store import text
from chrome_agent.urls import full_url

# Names of the column that holds the URL, the likeliest first.
_URL_COLUMNS = ("url", "urls", "pageurl", "uri", "link", "links", "href", "website", "webaddress")
_NAVIGATING_COMMANDS = ("goto", "navigate_and_read")
_BINARY_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b")
_UNDECODED = re.compile(r"[\ufffd\ud800-\udfff]")
# A separator, and then another URL, a comment, or words.
_NEXT_CELL = re.compile(r"[\s,;|](?:https?://|www\.)|\s[#|-]\s|[,;|][^\s,;|/=&]*+\s", re.I)
_TRAILING_WORD = re.compile(r"[,;|][^\W\d_][\w.@-]*+$")
_FILE_NAME = re.compile(r"\.(?:pdf|html?|php|aspx?|docx?|xlsx?|pptx?|csv|txt|xml|json|png|jpe?g|zip)$", re.I)
URL_PASSWORD = re.compile(r"(?:(?<=://)|^)([^\s/?#:@]*:)(?!//)([^\s/?#]+)@")


class RowSource:
    """The input's rows. It can be iterated more than once."""

    def __init__(
        self,
        path: Path | None,
        *,
        encoding: str | None = None,
        column: str | None = None,
        macro: Macro | None = None,
        constants: dict[str, str] | None = None,
    ) -> None:
        """Reads stdin if `path` is None."""
        self.name = str(path or "The input")
        self.unused_columns: set[str] = set()
        # Numbers of the lines that look like the header, but are run as values.
        self.header_like_lines: set[int] = set()
        self._suffix = path.suffix.lower() if path else ""
        self._macro, self._constants, self._column = macro, constants or {}, column
        self._url_columns = (normalize_column(column),) if column else _URL_COLUMNS
        self._params = binding.validated_params(macro) if macro else {}
        self._secret_params = {
            name for name, param in self._params.items() if param.secret or is_credential(name, in_body=True)
        }
        for step in macro.steps if macro else ():
            for field in (step.do, *placeholders.form_fields(step.do)):
                self._secret_params.update(placeholders.used_names(field) if field.get("secret") else ())
        self._needs_url = macro is None or macro.steps[0].do.get("cmd") not in _NAVIGATING_COMMANDS
        if macro:
            binding.resolve_values(
                macro.name, self._params, dict.fromkeys(self._params, "") | self._constants
            )
        self._text = _open_text(path, self.name, encoding)

    def __iter__(self) -> Iterator[CrawlRow]:
        self._text.seek(0)
        known_columns = {
            *map(normalize_column, self._params),
            *(self._url_columns if self._needs_url else ()),
        }
        lines = iter(self._text.readline, "")
        for record in table.parse_records(
            lines, self._suffix, known_columns, expects_urls=self._macro is None
        ):
            # Where each row needs a URL, a repeat of the header cannot be a row.
            if (
                record.like_header
                and self._needs_url
                and not any(map(table.looks_like_url, record.values.values()))
            ):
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
            raise _bad_request(record.problem)
        if record.like_header and not self._needs_url:
            if len(record.values) > 1:
                raise _bad_request(
                    "It repeats the header.",
                    "Empty the line, or give the rows as JSON lines if it is one of them.",
                )
            self.header_like_lines.add(record.line)
        if self._needs_url:
            names = self._url_columns if self._column else (*self._url_columns, UNNAMED_COLUMN)
            raw_url = next((_text_value(record, name) for name in names if name in record.values), "").strip()
            if record.unquoted_line:
                raw_url = raw_url.rstrip(",;\t ")
            redacted_url = row.shown["url"] = _redact_password(raw_url) or None
            if not redacted_url:
                raise _bad_request(f"It has no {self._column or 'url'}.")
            url = _validated_url(raw_url, redacted_url)
            if _has_more_than_a_url(raw_url, unquoted_line=record.unquoted_line):
                raise _bad_request(
                    f"{redacted_url[:200]!r} has more than a URL.",
                    "Put one URL on each line, or give the columns a header with `url` in it. "
                    "If it is all one URL, write a space as %20 and a comma as %2C.",
                )
            row.url = url
        if self._macro:
            self._fill_vars(row, record, self._macro)

    def _fill_vars(self, row: CrawlRow, record: InputRecord, macro: Macro) -> None:
        columns = {name: normalize_column(name) for name in self._params}
        if UNNAMED_COLUMN in record.values and not self._needs_url:
            columns[self._only_parameter()] = UNNAMED_COLUMN
        row_values = {name: _text_value(record, column) for name, column in columns.items()}
        row_values = {
            name: value if name in self._secret_params else value.strip()
            for name, value in row_values.items()
        }
        row_values = {name: value for name, value in row_values.items() if value}
        self.unused_columns |= record.values.keys() - {
            *columns.values(),
            *self._url_columns,
            UNNAMED_COLUMN,
            "",
        }
        row.vars = self._constants | row_values
        row.shown["vars"] = {
            name: REDACTED if name in self._secret_params else _redact_password(value)
            for name, value in row_values.items()
        }
        try:
            values = binding.resolve_values(macro.name, self._params, row.vars)
        except Failure as failure:
            raise _bad_request(failure.error, "Give it in a column of that name, or with --var.") from None
        if not self._needs_url:
            first = placeholders.substitute(
                macro.steps[0].do, values | dict.fromkeys(self._secret_params, REDACTED)
            )
            row.shown["url"] = _redact_password(str(first.get("url")))

    def _only_parameter(self) -> str:
        unbound = [name for name in self._params if name not in self._constants]
        required = [
            n for n in unbound if self._params[n].required and not isinstance(self._params[n].default, str)
        ]
        if len(required or unbound) != 1:
            raise _bad_request(
                "It does not say which parameter it is.", "Use CSV with a header, or JSON lines."
            )
        return (required or unbound)[0]


def _open_text(path: Path | None, name: str, encoding: str | None) -> io.TextIOWrapper:
    try:
        b" ".decode(encoding or "utf-8", errors="replace")
        data: BinaryIO = path.open("rb") if path else io.BytesIO(sys.stdin.buffer.read())
    except (LookupError, UnicodeError):
        raise _bad_request(f"There is no encoding {encoding!r}.", "Give one such as cp1252.") from None
    except FileNotFoundError:
        raise Failure("not_found", f"There is no file {path}.", "Check --file.") from None
    if not data.seekable():
        with data:
            data = io.BytesIO(data.read())
    head = data.read(4)
    if head.startswith(_BINARY_SIGNATURES):
        data.close()
        raise _bad_request(f"{name} is a workbook or an archive, not text.", "Save it as CSV.")
    # Only the first bytes tell the byte order of UTF-16.
    if not encoding or codecs.lookup(encoding).name == "utf-16":
        encoding = text.detect_encoding(head)
    return io.TextIOWrapper(data, encoding, errors="replace", newline="")


def _text_value(record: InputRecord, name: str) -> str:
    value = record.values.get(name)
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, str | None):
        raise _bad_request("It has a list or an object where text belongs.")
    if value and _UNDECODED.search(value):
        raise _bad_request(
            "It is not valid UTF-8 or UTF-16.", "Save the file as UTF-8, or give --encoding cp1252."
        )
    return value or ""


def _validated_url(url: str, redacted_url: str) -> str:
    try:
        full = full_url(url)
    except Failure:
        full = ""
    well_formed = table.looks_like_url(url) and url.isprintable()
    if not (well_formed and full.lower().startswith(("http://", "https://", "file://"))):
        raise _bad_request(f"{redacted_url[:200]!r} is not an http, https or file URL.")
    return full


def _has_more_than_a_url(text: str, *, unquoted_line: bool) -> bool:
    """Whether a second URL or a label follows. Commas are common in real URLs, and spaces in pasted ones."""
    if not unquoted_line:
        return bool(re.search(r"\shttps?://", text, re.I))
    if _NEXT_CELL.search(text):
        return True
    address, question_mark, _ = text.partition("?")
    if text.lower().startswith("file:") or _FILE_NAME.search(address):
        return False
    return " " in address or (not question_mark and bool(_TRAILING_WORD.search(address)))


def _redact_password(url: str) -> str:
    return URL_PASSWORD.sub(rf"\1{REDACTED}@", url) if "@" in url else url


def _bad_request(cause: str, hint: str = "Correct the row, then run again with --resume.") -> Failure:
    return Failure("bad_request", cause, hint)
