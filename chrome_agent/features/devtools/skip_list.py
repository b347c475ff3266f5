"""The files that the debugger steps over and does not stop in, as DevTools' ignore list does."""

from chrome_agent.features.devtools.script_catalog import ParsedScript
from chrome_agent.features.devtools.source_resolver import SourceResolver
from chrome_agent.features.network.routes import matches_glob
from chrome_agent.types import Json

# This pattern also stands for the files that a source map marks as third-party code.
LIBRARIES = "node_modules"


class SkipList:
    def __init__(self) -> None:
        self.patterns: list[str] = []
        # The patterns that Chrome was last told of for each script, and whether its source map was loaded by then.
        self._applied: dict[ParsedScript, tuple[tuple[str, ...], bool]] = {}

    def apply(self, scripts: list[ParsedScript], resolver: SourceResolver) -> None:
        """Tell Chrome which parts of each script to skip. A bundle has both the page's files and libraries."""
        if not (self.patterns or self._applied):
            return
        applied = {each: (tuple(self.patterns), bool(resolver.source_map(each))) for each in scripts}
        for script, state in applied.items():
            if self._applied.get(script) != state:
                positions = self._boundaries(script, resolver)
                script.session.send("Debugger.setBlackboxedRanges", scriptId=script.id, positions=positions)
        self._applied = applied

    def skips(self, script: ParsedScript, position: Json, resolver: SourceResolver) -> bool:
        if not self.patterns:
            return False
        original = resolver.original_position(script, position["lineNumber"], position.get("columnNumber", 0))
        return self._matches(script.url) or bool(
            original and original.source in self._sources(script, resolver)
        )

    def matching_files(self, scripts: list[ParsedScript], resolver: SourceResolver) -> set[str]:
        served = {each.url for each in scripts if self._matches(each.url)}
        return served.union(*(self._sources(each, resolver) for each in scripts))

    def _matches(self, name: str) -> bool:
        return any(matches_glob(f"*{each}*", name) for each in self.patterns)

    def _sources(self, script: ParsedScript, resolver: SourceResolver) -> set[str]:
        if not (source_map := resolver.source_map(script)):
            return set()
        marked = source_map.third_party if LIBRARIES in self.patterns else set()
        return marked.union(filter(self._matches, source_map.sources))

    def _boundaries(self, script: ParsedScript, resolver: SourceResolver) -> list[Json]:
        """The positions at which skipping starts and stops, in turn."""
        if self._matches(script.url):
            return [{"lineNumber": 0, "columnNumber": 0}]
        source_map = resolver.source_map(script)
        boundaries = source_map.boundaries(self._sources(script, resolver)) if source_map else ()
        positions = (script.to_file_position(*each) for each in boundaries)
        return [{"lineNumber": line, "columnNumber": column} for line, column in positions]
