"""The `scripts` command, which lists, searches and saves the page's scripts and their original sources."""

from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Annotated, Literal

import msgspec
from msgspec import Meta

from chrome_agent.commands.base.context import CommandContext
from chrome_agent.commands.base.declaration import CliSpec, CommandRequest, command
from chrome_agent.commands.base.output_paths import Filename, Out, output_path
from chrome_agent.commands.base.patterns import regex_matcher
from chrome_agent.errors import Failure
from chrome_agent.features.devtools.state import DevToolsState
from chrome_agent.store.files import write_private
from chrome_agent.types import Json, ReplyModel
from chrome_agent.verdict.source_location import SourceLocation, format_location

if TYPE_CHECKING:
    import regex

    from chrome_agent.features.devtools.script_catalog import ParsedScript
    from chrome_agent.features.devtools.source_files import SourceFile
    from chrome_agent.features.devtools.source_resolver import SourceResolver

_MAX_SOURCES_LISTED = 5


class ScriptsRequest(CommandRequest, frozen=True, kw_only=True):
    """List, search or save the page's scripts, and the original files in their source maps.

    `save` writes one file, or with no pattern a ZIP of all. A list that is cut is written whole to a file.
    """

    action: Annotated[Literal["list", "search", "save"], Meta(description="What to do.")]
    pattern: (
        Annotated[
            str,
            Meta(min_length=1, description="search: the text. list: part of a name. save: a name's end."),
        ]
        | None
    ) = None
    regex: Annotated[bool, Meta(description="Search for a regular expression.")] = False
    ignore_case: Annotated[bool, Meta(description="Search in any case.")] = False
    limit: Annotated[int, Meta(ge=1, description="Most scripts or hits.")] = 20
    filename: Filename | None = None
    out: Out | None = None

    def check(self) -> None:
        if self.action == "search" and self.pattern is None:
            raise Failure("bad_request", "scripts search needs a pattern.", "Give the text to look for.")
        if self.action != "search" and (self.regex or self.ignore_case):
            raise Failure("bad_request", "regex and ignore_case go with search.", "Leave them out.")
        if self.regex:
            regex_matcher(self.pattern or "")

    def traits(self) -> Json:
        return {"writes_files": self.action == "save" or (self.filename, self.out) != (None, None)}


class ScriptInfo(ReplyModel):
    url: str
    chars: int
    # Where an inline script starts in its HTML.
    line: int | None = None
    # The original files in its source map, and how many more there are.
    sources: list[str] = []
    more_sources: int = 0


class SearchHit(SourceLocation, kw_only=True):
    text: str


class ScriptsReply(ReplyModel):
    count: int
    scripts: list[ScriptInfo] | None = None
    hits: list[SearchHit] | None = None
    truncated: bool = False
    path: str | None = None
    warnings: list[str] = []


def _show(reply: Json, _: Json) -> str:
    lines = [f"{format_location(each)}: {each['text']}" for each in reply.get("hits", ())]
    for each in reply.get("scripts", ()):
        lines.append(f"{each['url']}{':' * ('line' in each)}{each.get('line', '')} ({each['chars']} chars)")
        if "sources" in each:
            more = f" and {each['more_sources']} more" if "more_sources" in each else ""
            lines.append(f"  from {', '.join(each['sources'])}{more}")
    lines += [f"… {reply['count']} in all"] * ("truncated" in reply)
    return "\n".join(filter(None, [*lines, reply.get("path")])) or "None found."


@command(
    "scripts",
    CliSpec("scripts search addToCart", ("action", "pattern"), show=_show),
    group="Debug",
    writes_files=True,
    during_dialog=True,
)
async def scripts(request: ScriptsRequest, context: CommandContext) -> ScriptsReply:
    from chrome_agent.features.devtools import source_files
    from chrome_agent.features.devtools.source_resolver import SourceResolver
    from chrome_agent.features.devtools.state import script_catalog

    page, pattern = context.page, request.pattern
    debugger = page.feature(DevToolsState).debugger
    if not (debugger and debugger.pause):
        await (await page.frames.main.document()).collect_secrets()
    resolver = SourceResolver(page, context.resolve_path)
    async with script_catalog(page) as catalog:
        loaded = catalog.scripts_with_url()
        await resolver.load(loaded)
        files = source_files.list_files(loaded, resolver)
        if request.action == "save" and pattern:
            files = source_files.find_by_name(files, pattern)
        texts = (
            [] if request.action == "list" else await source_files.read_texts(files, resolver, page.secrets)
        )

    reply = ScriptsReply(count=1, warnings=resolver.warnings())

    def write(data: bytes, suffix: str) -> None:
        path = output_path(context, request.filename, request.out, "scripts", suffix)
        write_private(path, data)
        reply.path = str(path)

    if request.action == "save":
        if not texts:
            cause = (
                f"The source map names {pattern!r} but lacks its text." if files else "There are no scripts."
            )
            raise Failure("not_found", cause, "scripts list names the served scripts, which can be saved.")
        if pattern:
            # One HTML file may hold several inline scripts.
            write("\n".join(dict.fromkeys(text for _, text in texts)).encode(), _file_suffix(files[0]))
        else:
            data, reply.count = source_files.zip_files(texts, resolver)
            write(data, ".zip")
        return reply
    all_results: list[SearchHit] | list[ScriptInfo]
    if request.action == "search":
        hits = source_files.search_files(texts, resolver, _compile_pattern(request))
        all_results = [SearchHit(**msgspec.structs.asdict(location), text=text) for location, text in hits]
        reply.hits = all_results[: request.limit]
        if len(all_results) == source_files.MAX_HITS:
            reply.warnings.append(f"The search stopped at {source_files.MAX_HITS} hits.")
    else:
        all_results = _list_scripts(loaded, files, resolver, (pattern or "").casefold())
        reply.scripts = list(map(_limit_sources, all_results[: request.limit]))
    reply.count, reply.truncated = len(all_results), len(all_results) > request.limit
    is_incomplete = reply.truncated or any(each.more_sources for each in reply.scripts or ())
    if is_incomplete or context.command.writes_files:
        write(msgspec.json.encode(all_results), ".json")
    return reply


def _file_suffix(file: "SourceFile") -> str:
    suffix = PurePosixPath((file.source or "").partition("?")[0]).suffix
    return suffix if suffix[1:].isalnum() and len(suffix) < 9 else ".js"


def _compile_pattern(request: ScriptsRequest) -> "regex.Pattern[str]":
    import regex

    pattern, flags = request.pattern or "", regex.MULTILINE | (regex.IGNORECASE if request.ignore_case else 0)
    return regex.compile(pattern if request.regex else regex.escape(pattern), flags)


def _list_scripts(
    loaded: "list[ParsedScript]", files: "list[SourceFile]", resolver: "SourceResolver", query: str
) -> list[ScriptInfo]:
    """The scripts with `query` in their URL, or in the name of an original file."""
    listed = []
    for script in loaded:
        url = resolver.display_name(script.url)
        url_matches = query in url.casefold()
        names = (
            resolver.display_name(each.source) for each in files if each.source and each.script is script
        )
        sources = [name for name in names if url_matches or query in name.casefold()]
        if url_matches or sources:
            line = script.line + 1 if script.line or script.column else None
            sources.sort(key=lambda name: "node_modules" in name)
            listed.append(ScriptInfo(url=url, chars=script.length, line=line, sources=sources))
    return listed


def _limit_sources(script: ScriptInfo) -> ScriptInfo:
    shown, more = script.sources[:_MAX_SOURCES_LISTED], script.sources[_MAX_SOURCES_LISTED:]
    return msgspec.structs.replace(script, sources=shown, more_sources=len(more))
