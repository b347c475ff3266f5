"""A .heapsnapshot, with a summary of the memory that each class uses."""

import asyncio
import json
from collections import Counter

from chrome_agent.features.devtools.profiler import Profiler, ProfileResult
from chrome_agent.features.devtools.source_resolver import SourceResolver

_DETACHED = 2
_MAX_CLASSES = 200


class HeapProfiler(Profiler):
    suffix = ".heapsnapshot"

    async def stop(self, resolver: SourceResolver) -> ProfileResult:
        chunks: list[str] = []
        self.session.on("HeapProfiler.addHeapSnapshotChunk", lambda event: chunks.append(event["chunk"]))
        await self.session.send("HeapProfiler.takeHeapSnapshot")
        return await asyncio.to_thread(self._read, "".join(chunks), resolver)

    def _read(self, text: str, resolver: SourceResolver) -> ProfileResult:
        # Viewers depend on Chrome's layout of the file, so only the strings at its end are rewritten.
        head, key, _ = text.partition('"strings":[')
        # Unlike orjson, json accepts the lone surrogates that a heap may hold.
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
        for kind, name, size, detachedness in zip(*columns, strict=True):
            label = strings[name] if types[kind] in ("object", "native") else f"({types[kind]})"
            if label.startswith("<"):
                # Chrome names an element by its tag and attributes. Group by the tag alone.
                label = label.split()[0].rstrip(">") + ">"
                detached += detachedness == _DETACHED
            counts[label] += 1
            sizes[label] += size
        summary = {
            "bytes": sizes.total(),
            "objects": counts.total(),
            "detached_elements": detached,
            "classes": [
                {
                    "name": resolver.display_name(label.encode(errors="replace").decode()),
                    "count": counts[label],
                    "bytes": size,
                }
                for label, size in sizes.most_common(_MAX_CLASSES)
            ],
        }
        return ProfileResult(summary, text.encode())
