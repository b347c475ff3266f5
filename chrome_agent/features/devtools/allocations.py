"""A sampled heap profile, as a .heapprofile: which functions allocated the memory that is still in use."""

from collections import Counter

import orjson

from chrome_agent.features.devtools.cpu import FunctionKey, describe_functions, function_key, redact_frame
from chrome_agent.features.devtools.profiler import Profiler, ProfileResult
from chrome_agent.features.devtools.source_resolver import SourceResolver
from chrome_agent.features.devtools.state import script_catalog
from chrome_agent.types import Json

_INTERVAL_BYTES = 16 << 10
_MAX_FUNCTIONS = 200


class AllocationProfiler(Profiler):
    suffix = ".heapprofile"

    async def start(self) -> None:
        await self.session.send("HeapProfiler.startSampling", samplingInterval=_INTERVAL_BYTES)

    async def stop(self, resolver: SourceResolver) -> ProfileResult:
        page = self.page
        # Without a collection, garbage would count as in use.
        await self.session.send("HeapProfiler.collectGarbage")
        profile = (await self.session.send("HeapProfiler.stopSampling"))["profile"]
        sizes: Counter[FunctionKey] = Counter()
        async with script_catalog(page) as catalog:
            stack: list[tuple[Json, FunctionKey | None]] = [(profile["head"], None)]
            while stack:
                node, owner = stack.pop()
                frame = node["callFrame"]
                # What a built-in or an injected script allocates goes to the page's function that called it.
                if frame["url"] or catalog.get(page.session, frame["scriptId"]):
                    owner = function_key(frame)
                if owner:
                    sizes[owner] += node["selfSize"]
                node["callFrame"] = redact_frame(page, frame)
                stack += [(each, owner) for each in node["children"]]
        ranked = [key for key, size in sizes.most_common(_MAX_FUNCTIONS) if size]
        described = await describe_functions(ranked, catalog, resolver)
        allocators = [entry | {"bytes": sizes[key]} for key, entry in zip(ranked, described, strict=True)]
        return ProfileResult({"bytes": sizes.total(), "allocators": allocators}, orjson.dumps(profile))
