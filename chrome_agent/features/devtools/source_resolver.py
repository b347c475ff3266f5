"""From positions in a page's scripts to the files that they were built from."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from urllib.parse import urljoin, urlsplit

from chrome_agent.cdp.connection import CdpError
from chrome_agent.errors import Failure
from chrome_agent.features.devtools.script_catalog import ParsedScript
from chrome_agent.features.devtools.source_map_cache import SourceMapCache
from chrome_agent.features.devtools.sourcemap import OriginalPosition, SourceMap
from chrome_agent.features.devtools.streams import read_stream
from chrome_agent.page.page import Page
from chrome_agent.secrets.credentials import redact_url
from chrome_agent.verdict.source_location import SourceLocation

# Makes a path absolute, or refuses it by the policy.
PathChecker = Callable[[str], Path]

_MAX_MAP_BYTES = 64 << 20
_MAX_CACHED_MAPS = 256
_FETCH_TIMEOUT_S = 10.0


class SourceResolver:
    """Loads source maps for one command. Loaded maps are cached on the page."""

    def __init__(self, page: Page, check_path: PathChecker) -> None:
        self._page = page
        self._check_path = check_path
        self._cache = page.feature(SourceMapCache)
        # Why a script's source map could not be loaded.
        self.problems: dict[ParsedScript, str] = {}

    async def load(self, scripts: list[ParsedScript]) -> None:
        await asyncio.gather(*map(self._load, set(scripts)))

    def source_map(self, script: ParsedScript) -> SourceMap | None:
        return self._cache.maps.get((script.url, script.hash))

    def original_position(self, script: ParsedScript, line: int, column: int) -> OriginalPosition | None:
        if not (source_map := self.source_map(script)):
            return None
        return source_map.original(*script.from_file_position(line, column))

    def resolve(self, script: ParsedScript, line: int, column: int) -> SourceLocation:
        """The location to report for a position that Chrome gives. Load the script's source map first."""
        url = self.display_name(script.url) or "(eval)"
        if not (original := self.original_position(script, line, column)):
            return SourceLocation(file=url, line=line + 1, column=column + 1)
        return SourceLocation(
            file=self.display_name(original.source),
            line=original.line + 1,
            column=original.column + 1,
            generated=f"{url}:{line + 1}:{column + 1}",
        )

    def function_name(self, script: ParsedScript, name: str, line: int, column: int) -> str:
        """A function's name before minification. Chrome's position for a function is the bracket after its name."""
        original = self.original_position(script, line, column - len(name)) if name else None
        return (original and original.name) or name

    def display_name(self, name: str) -> str:
        return " ".join(redact_url(self._page.secrets.scrub(name))[:300].splitlines())

    def warnings(self) -> list[str]:
        return [
            f"The source map of {self.display_name(script.url)} could not be used: {problem}."
            for script, problem in list(self.problems.items())[:5]
        ]

    async def _load(self, script: ParsedScript) -> None:
        if not script.map_url or self.source_map(script) or script in self.problems:
            return
        frame = self._page.frames.get(script.frame) or self._page.frames.main
        base = script.loaded_from or frame.url
        try:
            url = urljoin(base, script.map_url)
            async with asyncio.timeout(_FETCH_TIMEOUT_S):
                data = await self._fetch(script, url, (base, frame.url))
            source_map = await asyncio.to_thread(_parse_map, data, base if url.startswith("data:") else url)
        except TimeoutError:
            self.problems[script] = "its server did not answer"
        except (ValueError, OSError, Failure, CdpError) as error:
            self.problems[script] = str(error).rstrip(".")[:200]
        else:
            maps = self._cache.maps
            maps[script.url, script.hash] = source_map
            if len(maps) > _MAX_CACHED_MAPS:
                del maps[next(iter(maps))]

    async def _fetch(self, script: ParsedScript, url: str, trusted: tuple[str, str]) -> bytes:
        from urllib.request import url2pathname, urlopen

        parts = urlsplit(url)
        if parts.scheme == "data":
            with urlopen(url) as inline:
                return bytes(inline.read())
        # The page controls this URL, so allow only the script's origin and the page's.
        if parts[:2] not in [urlsplit(each)[:2] for each in trusted]:
            raise ValueError("it is on neither the script's origin nor the page's")
        if parts.scheme == "file":
            path = self._check_path(url2pathname(parts.path))
            if not path.is_file() or path.stat().st_size > _MAX_MAP_BYTES:
                raise ValueError("the file is missing or too large")
            return path.read_bytes()
        if not self._cache.has_origin_rules():
            with suppress(CdpError):
                return await _fetch_via_browser(script, url)
        frame = self._page.frames.get(script.frame) or self._page.frames.main
        response = await (await frame.document()).probe.fetch_text(url, _MAX_MAP_BYTES)
        if "error" in response:
            raise ValueError(response["error"])
        return response["text"].encode()


async def _fetch_via_browser(script: ParsedScript, url: str) -> bytes:
    """Fetch outside the page. This works while the page is paused, but request interception does not see it."""
    options = {"disableCache": True, "includeCredentials": True}
    response = await script.session.send(
        "Network.loadNetworkResource", frameId=script.frame, url=url, options=options
    )
    resource = response["resource"]
    if not resource["success"]:
        status = resource.get("httpStatusCode")
        raise ValueError(f"HTTP {status}" if status else resource.get("netErrorName", "the request failed"))
    return await read_stream(script.session, resource["stream"], _MAX_MAP_BYTES)


def _parse_map(data: bytes, url: str) -> SourceMap:
    try:
        return SourceMap(data, url)
    except ValueError as error:
        raise ValueError("it is not a valid source map") from error
