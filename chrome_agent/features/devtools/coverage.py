"""Which JavaScript ran and which CSS applied, in the format that DevTools exports."""

from collections import Counter, defaultdict
from contextlib import suppress

import orjson

from chrome_agent.cdp.connection import CdpError
from chrome_agent.features.devtools.profiler import Profiler, ProfileResult
from chrome_agent.features.devtools.source_files import mask_text, utf16_length
from chrome_agent.features.devtools.source_resolver import SourceResolver
from chrome_agent.features.devtools.state import script_catalog
from chrome_agent.types import Json


class CoverageProfiler(Profiler):
    async def start(self) -> None:
        self._sheets: dict[str, Json] = {}
        session = self.session
        session.on(
            "CSS.styleSheetAdded", lambda e: self._sheets.update({e["header"]["styleSheetId"]: e["header"]})
        )
        session.on("CSS.styleSheetRemoved", lambda e: self._sheets.pop(e["styleSheetId"], None))
        # Enabling the debugger makes V8 recompile scripts. Cached code has no coverage counters.
        session.send("Debugger.enable")
        session.send("Debugger.setBreakpointsActive", active=False)
        session.send("Profiler.enable")
        session.send("Profiler.startPreciseCoverage", callCount=False, detailed=True)
        session.send("DOM.enable")
        await session.send("CSS.enable")
        await session.send("CSS.startRuleUsageTracking")

    async def stop(self, resolver: SourceResolver) -> ProfileResult:
        entries = [*await self._scripts(), *await self._styles()]
        sizes: Counter[tuple[str, str]] = Counter()
        unused: Counter[tuple[str, str]] = Counter()
        exported = []
        for kind, url, text, ranges in entries:
            if size := utf16_length(text):
                key = (resolver.display_name(url), kind)
                used = flatten_ranges(ranges, size)
                sizes[key] += size
                unused[key] += size - sum(each["end"] - each["start"] for each in used)
                exported.append({"url": key[0], "ranges": used, "text": mask_text(text, self.page.secrets)})
        summary = {
            "chars": sizes.total(),
            "unused_chars": unused.total(),
            "files": [
                {"url": url, "type": kind, "chars": sizes[url, kind], "unused_chars": count}
                for (url, kind), count in unused.most_common()
            ],
        }
        return ProfileResult(summary, orjson.dumps(exported))

    async def _scripts(self) -> list[tuple[str, str, str, list[Json]]]:
        coverage = (await self.session.send("Profiler.takePreciseCoverage"))["result"]
        ranges = {
            each["scriptId"]: [span for function in each["functions"] for span in function["ranges"]]
            for each in coverage
        }
        async with script_catalog(self.page) as catalog:
            return [
                ("js", script.url, await script.text(), ranges.get(script.id, []))
                for script in catalog.scripts_with_url()
                if script.session is self.page.session
            ]

    async def _styles(self) -> list[tuple[str, str, str, list[Json]]]:
        ranges = defaultdict(list)
        for rule in (await self.session.send("CSS.stopRuleUsageTracking"))["ruleUsage"]:
            ranges[rule["styleSheetId"]].append(rule | {"count": rule["used"]})
        sheets = []
        for id, sheet in list(self._sheets.items()):
            # Reading a sheet fails if it belonged to an earlier document.
            with suppress(CdpError):
                if sheet["origin"] == "regular":
                    text = (await self.session.send("CSS.getStyleSheetText", styleSheetId=id))["text"]
                    sheets.append(("css", sheet["sourceURL"] or "(added by script)", text, ranges[id]))
        return sheets


def flatten_ranges(ranges: list[Json], size: int) -> list[Json]:
    """The used ranges, without overlaps. Where Chrome's ranges nest, the innermost decides."""
    is_used = bytearray(size + 1)
    for each in sorted(ranges, key=lambda each: each["startOffset"] - each["endOffset"]):
        start, end = (min(int(each[key]), size) for key in ("startOffset", "endOffset"))
        is_used[start:end] = (b"\1" if each["count"] else b"\0") * (end - start)
    used, end = [], 0
    while (start := is_used.find(1, end)) >= 0:
        end = is_used.find(0, start)
        used.append({"start": start, "end": end})
    return used
