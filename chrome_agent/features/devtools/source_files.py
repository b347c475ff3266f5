"""A page's code as files, served and original: finding one by name, and searching them."""

import io
import re
import zipfile
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

import regex

from chrome_agent.cdp.connection import CdpError
from chrome_agent.errors import Failure, nearest
from chrome_agent.features.devtools.script_catalog import ParsedScript
from chrome_agent.features.devtools.source_resolver import SourceResolver
from chrome_agent.secrets.redaction import Secrets
from chrome_agent.verdict.source_location import SourceLocation

MAX_HITS = 10_000
_LINE_END = re.compile("\r\n|[\n\r\u2028\u2029]")
_CONTEXT_CHARS = 70
_SEARCH_TIMEOUT_S = 2.0


class SourceFile(NamedTuple):
    script: ParsedScript
    # The original's name; None for the script as it was served.
    source: str | None = None

    @property
    def name(self) -> str:
        return self.source or self.script.url


def list_files(scripts: list[ParsedScript], locator: SourceResolver) -> list[SourceFile]:
    """Originals first."""
    maps = [(script, found) for script in scripts if (found := locator.source_map(script))]
    originals = [
        SourceFile(script, source) for script, found in maps for source in dict.fromkeys(found.sources)
    ]
    return [*originals, *map(SourceFile, scripts)]


def find_by_name(files: list[SourceFile], name: str) -> list[SourceFile]:
    """The one file that `name` is, or is the end of. It may be in several scripts, as HTML is."""
    tail = "/" + name.removeprefix("./").lstrip("/")
    found = [each for each in files if each.name == name] or [
        each for each in files if f"/{unquote(each.name.partition('?')[0])}".endswith(tail)
    ]
    # A dev server gives a module and its original the same path.
    found = [each for each in found if each.source] or found
    names = list(dict.fromkeys(each.name for each in found))
    if len(names) > 1:
        listed = ", ".join(each[:120] for each in names[:5])
        raise Failure("ambiguous", f"{name[:200]!r} could be {listed}.", "Give more of its path.")
    if not found:
        close = nearest(name, {each.name.partition("?")[0].rpartition("/")[2] for each in files})
        raise Failure(
            "not_found",
            f"The page has loaded no script or source named {name[:200]!r}.",
            (f"Did you mean {close}? " if close else "") + "scripts list names them.",
        )
    return found


async def read_texts(
    files: list[SourceFile], locator: SourceResolver, secrets: Secrets
) -> list[tuple[SourceFile, str]]:
    """Those whose text can be had: a map need not hold its sources."""
    found = []
    for file in files:
        if file.source is None:
            with suppress(CdpError):
                found.append((file, mask_text(await file.script.text(), secrets)))
        elif (source_map := locator.source_map(file.script)) and file.source in source_map.contents:
            found.append((file, mask_text(source_map.contents[file.source], secrets)))
    return found


def mask_text(text: str, secrets: Secrets) -> str:
    """Without secrets, and with every position still right."""
    for spelling in secrets.spellings():
        text = text.replace(spelling, "*" * utf16_length(spelling))
    return text


def utf16_length(text: str) -> int:
    """Its length as JavaScript counts."""
    return len(text) if text.isascii() else len(text.encode("utf-16-le", "replace")) // 2


def search_files(
    files: list[tuple[SourceFile, str]], locator: SourceResolver, pattern: "regex.Pattern[str]"
) -> list[tuple[SourceLocation, str]]:
    """A hit for each line of an original, and for each match in served code that no original shows."""
    hits: dict[tuple[object, ...], tuple[SourceLocation, str]] = {}
    for file, text in files:
        script = file.script
        for line, column, excerpt in _matches(text, pattern):
            if file.source:
                place = SourceLocation(
                    file=locator.display_name(file.source), line=line + 1, column=column + 1
                )
            else:
                place = locator.resolve(script, line + script.line, column + script.column * (line == 0))
            by_line = file.source or place.generated
            hits.setdefault((place.file, place.line, None if by_line else place.column), (place, excerpt))
            if len(hits) == MAX_HITS:
                return list(hits.values())
    return list(hits.values())


def _matches(text: str, pattern: "regex.Pattern[str]") -> Iterator[tuple[int, int, str]]:
    # An inline map is not code.
    text = re.sub(r"(?m)^//# sourceMappingURL=data:.*", "", text)
    starts: list[int] = []
    try:
        for match in pattern.finditer(text, timeout=_SEARCH_TIMEOUT_S):
            starts = starts or [0, *(end.end() for end in _LINE_END.finditer(text)), len(text)]
            at = match.start()
            line = min(bisect_right(starts, at), len(starts) - 1) - 1
            left, right = (
                max(starts[line], at - _CONTEXT_CHARS),
                min(starts[line + 1], at + 2 * _CONTEXT_CHARS),
            )
            excerpt = (
                "…" * (left > starts[line]) + text[left:right].strip() + "…" * (right < starts[line + 1])
            )
            yield (
                line,
                at - starts[line] if text.isascii() else utf16_length(text[starts[line] : at]),
                excerpt,
            )
    except TimeoutError as error:
        raise Failure(
            "timeout",
            f"Searching one file took more than {_SEARCH_TIMEOUT_S:g} s.",
            "Use a narrower pattern.",
        ) from error


def zip_files(files: list[tuple[SourceFile, str]], locator: SourceResolver) -> tuple[bytes, int]:
    """A ZIP file, with served/HOST/PATH and original/PATH, and how many files are in it."""
    buffer, held = io.BytesIO(), dict[str, str]()
    for file, text in files:
        url = urlsplit(locator.display_name(file.name).replace("[", "").replace("]", ""))
        path = f"original/{url.path}" if file.source else f"served/{url.netloc}/{url.path}"
        # The page chose these names, and they must unpack inside the folder.
        steps = [re.sub(r"[^\w.@+-]", "_", step)[:100] for step in path.split("/") if step.strip(".")]
        stem = name = "/".join(steps)
        if not file.source and not stem.endswith((".js", ".mjs")):
            stem = name = f"{stem}.{file.script.line + 1}.js"
        copy = 1
        while held.setdefault(name, text) != text:
            copy += 1
            name = f"{stem}.{copy}"
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as zipped:
        for name, text in held.items():
            zipped.writestr(name, text)
    return buffer.getvalue(), len(held)
