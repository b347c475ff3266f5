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


def list_files(scripts: list[ParsedScript], resolver: SourceResolver) -> list[SourceFile]:
    """The original files in the scripts' source maps, then the served scripts."""
    maps = [(script, source_map) for script in scripts if (source_map := resolver.source_map(script))]
    originals = [
        SourceFile(script, source)
        for script, source_map in maps
        for source in dict.fromkeys(source_map.sources)
    ]
    return [*originals, *map(SourceFile, scripts)]


def find_by_name(files: list[SourceFile], name: str) -> list[SourceFile]:
    """The file whose name is `name` or ends with it. Has several entries if it spans scripts, as HTML does."""
    tail = "/" + name.removeprefix("./").lstrip("/")
    matches = [each for each in files if each.name == name] or [
        each for each in files if f"/{unquote(each.name.partition('?')[0])}".endswith(tail)
    ]
    # A dev server gives a module and its original the same path.
    matches = [each for each in matches if each.source] or matches
    names = list(dict.fromkeys(each.name for each in matches))
    if len(names) > 1:
        listed = ", ".join(each[:120] for each in names[:5])
        raise Failure("ambiguous", f"{name[:200]!r} could be {listed}.", "Give more of its path.")
    if not matches:
        suggestion = nearest(name, {each.name.partition("?")[0].rpartition("/")[2] for each in files})
        raise Failure(
            "not_found",
            f"The page has loaded no script or source named {name[:200]!r}.",
            (f"Did you mean {suggestion}? " if suggestion else "") + "scripts list names them.",
        )
    return matches


async def read_texts(
    files: list[SourceFile], resolver: SourceResolver, secrets: Secrets
) -> list[tuple[SourceFile, str]]:
    """Each file with its masked text. Skips files with no text, since a source map need not hold its sources."""
    texts = []
    for file in files:
        if file.source is None:
            with suppress(CdpError):
                texts.append((file, mask_text(await file.script.text(), secrets)))
        elif (source_map := resolver.source_map(file.script)) and file.source in source_map.contents:
            texts.append((file, mask_text(source_map.contents[file.source], secrets)))
    return texts


def mask_text(text: str, secrets: Secrets) -> str:
    """Replace secrets with asterisks of the same length, so that positions in the text stay valid."""
    for spelling in secrets.variants():
        text = text.replace(spelling, "*" * utf16_length(spelling))
    return text


def utf16_length(text: str) -> int:
    """The length of the text as JavaScript counts it."""
    return len(text) if text.isascii() else len(text.encode("utf-16-le", "replace")) // 2


def search_files(
    files: list[tuple[SourceFile, str]], resolver: SourceResolver, pattern: "regex.Pattern[str]"
) -> list[tuple[SourceLocation, str]]:
    """A hit for each line of an original, and for each match in served code that no original shows."""
    hits: dict[tuple[object, ...], tuple[SourceLocation, str]] = {}
    for file, text in files:
        script = file.script
        for line, column, excerpt in _matches(text, pattern):
            if file.source:
                location = SourceLocation(
                    file=resolver.display_name(file.source), line=line + 1, column=column + 1
                )
            else:
                location = resolver.resolve(script, *script.to_file_position(line, column))
            by_line = file.source or location.generated
            hits.setdefault(
                (location.file, location.line, None if by_line else location.column), (location, excerpt)
            )
            if len(hits) == MAX_HITS:
                return list(hits.values())
    return list(hits.values())


def _matches(text: str, pattern: "regex.Pattern[str]") -> Iterator[tuple[int, int, str]]:
    # Do not search inline source maps.
    text = re.sub(r"(?m)^//# sourceMappingURL=data:.*", "", text)
    starts: list[int] = []
    try:
        for match in pattern.finditer(text, timeout=_SEARCH_TIMEOUT_S):
            starts = starts or [0, *(end.end() for end in _LINE_END.finditer(text)), len(text)]
            offset = match.start()
            line = min(bisect_right(starts, offset), len(starts) - 1) - 1
            left, right = (
                max(starts[line], offset - _CONTEXT_CHARS),
                min(starts[line + 1], offset + 2 * _CONTEXT_CHARS),
            )
            excerpt = (
                "…" * (left > starts[line]) + text[left:right].strip() + "…" * (right < starts[line + 1])
            )
            yield (
                line,
                offset - starts[line] if text.isascii() else utf16_length(text[starts[line] : offset]),
                excerpt,
            )
    except TimeoutError as error:
        raise Failure(
            "timeout",
            f"Searching one file took more than {_SEARCH_TIMEOUT_S:g} s.",
            "Use a narrower pattern.",
        ) from error


def zip_files(files: list[tuple[SourceFile, str]], resolver: SourceResolver) -> tuple[bytes, int]:
    """A ZIP file, with served/HOST/PATH and original/PATH, and how many files are in it."""
    buffer, texts_by_name = io.BytesIO(), dict[str, str]()
    for file, text in files:
        url = urlsplit(resolver.display_name(file.name).replace("[", "").replace("]", ""))
        path = f"original/{url.path}" if file.source else f"served/{url.netloc}/{url.path}"
        # The page controls these names, so sanitise them to keep every file inside the unpacked folder.
        segments = [
            re.sub(r"[^\w.@+-]", "_", segment)[:100] for segment in path.split("/") if segment.strip(".")
        ]
        stem = name = "/".join(segments)
        if not file.source and not stem.endswith((".js", ".mjs")):
            stem = name = f"{stem}.{file.script.line + 1}.js"
        copy = 1
        while texts_by_name.setdefault(name, text) != text:
            copy += 1
            name = f"{stem}.{copy}"
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as zipped:
        for name, text in texts_by_name.items():
            zipped.writestr(name, text)
    return buffer.getvalue(), len(texts_by_name)
