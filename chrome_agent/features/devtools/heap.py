"""A .heapsnapshot, and what takes the room in it."""

import asyncio
import json
from collections import Counter

from chrome_agent.features.devtools.profiler import Profiler, ProfileResult
from chrome_agent.features.devtools.source_resolver import SourceResolver

_DETACHED = 2
_MAX_CLASSES = 200


class HeapProfiler(Profiler):
    suffix = ".heapsnapshot"

    async def stop(self, locator: SourceResolver) -> ProfileResult:
        chunks: list[str] = []
        self.session.on("HeapProfiler.addHeapSnapshotChunk", lambda event: chunks.append(event["chunk"]))
        await self.session.send("HeapProfiler.takeHeapSnapshot")
        return await asyncio.to_thread(self._read, "".join(chunks), locator)

    def _read(self, text: str, locator: SourceResolver) -> ProfileResult:
        # Viewers read the file in Chrome's own layout, so only the strings at its end are written anew.
        head, key, _ = text.partition('"strings":[')
        # Unlike orjson, this takes the lone surrogates that a heap may hold.
        snapshot = json.loads(text)
        strings = snapshot["strings"]
        if self.page.secrets:
            strings = [self.page.secrets.scrub(each) for each in strings]
            text = f"{head}{key}{json.dumps(strings)[1:]}}}"
        meta = snapshot["snapshot"]["meta"]
        fields, types = meta["node_fields"], meta["node_types"][0]
        columns = (
            snapshot["nodes"][fields.index(name) :: len(fields)]
            for name in ("type", "name", "self_size", "detachedness")
        )
        counts: Counter[str] = Counter()
        sizes: Counter[str] = Counter()
        detached = 0
        for kind, name, size, attachment in zip(*columns, strict=True):
            label = strings[name] if types[kind] in ("object", "native") else f"({types[kind]})"
            if label.startswith("<"):
                # An element is named by its tag with the attributes.
                label = label.split()[0].rstrip(">") + ">"
                detached += attachment == _DETACHED
            counts[label] += 1
            sizes[label] += size
        summary = {
            "bytes": sizes.total(),
            "objects": counts.total(),
            "detached_elements": detached,
            "classes": [
                {
                    "name": locator.display_name(label.encode(errors="replace").decode()),
                    "count": counts[label],
                    "bytes": size,
                }
                for label, size in sizes.most_common(_MAX_CLASSES)
            ],
        }
        return ProfileResult(summary, text.encode())
