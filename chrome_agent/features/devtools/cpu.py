"""A sampled CPU profile, as a .cpuprofile."""

from collections import Counter
from collections.abc import Callable

import orjson

from chrome_agent.features.devtools.profiler import Profiler, ProfileResult
from chrome_agent.features.devtools.script_catalog import ScriptCatalog
from chrome_agent.features.devtools.source_resolver import SourceResolver
from chrome_agent.features.devtools.state import script_catalog
from chrome_agent.page.page import Page
from chrome_agent.secrets.credentials import redact_url
from chrome_agent.types import Json

_INTERVAL_US = 500
_PROGRAM = {"functionName": "(program)", "scriptId": "0", "url": "", "lineNumber": -1, "columnNumber": -1}
_NOT_CODE = ("(root)", "(program)", "(idle)")
_MAX_FUNCTIONS = 200
FunctionKey = tuple[str, str, str, int, int]


class CpuProfiler(Profiler):
    suffix = ".cpuprofile"

    async def start(self) -> None:
        self.session.send("Profiler.enable")
        self.session.send("Profiler.setSamplingInterval", interval=_INTERVAL_US)
        await self.session.send("Profiler.start")

    async def stop(self, resolver: SourceResolver) -> ProfileResult:
        page = self.page
        raw = (await self.session.send("Profiler.stop"))["profile"]
        async with script_catalog(page) as catalog:
            profile = drop_injected_frames(
                raw, lambda f: not f["url"] and not catalog.get(page.session, f["scriptId"])
            )
        self_time, total_time = function_times(profile)
        ranked = [
            (key, duration_us) for key, duration_us in self_time.most_common(_MAX_FUNCTIONS) if duration_us
        ]
        described = await describe_functions([key for key, _ in ranked], catalog, resolver)
        functions = [
            entry | {"self_ms": round(duration_us / 1000, 1), "total_ms": round(total_time[key] / 1000, 1)}
            for (key, duration_us), entry in zip(ranked, described, strict=True)
        ]
        for node in profile["nodes"]:
            node["callFrame"] = redact_frame(page, node["callFrame"])
        summary = {
            "duration_ms": round((profile["endTime"] - profile["startTime"]) / 1000),
            "script_ms": round(self_time.total() / 1000),
            "functions": functions,
        }
        return ProfileResult(summary, orjson.dumps(profile))


async def describe_functions(
    keys: list[FunctionKey], catalog: ScriptCatalog, resolver: SourceResolver
) -> list[Json]:
    """Each function's name and place, through its source map."""
    scripts = [catalog.get(catalog.page.session, key[1]) for key in keys]
    await resolver.load([each for each in scripts if each])
    functions = []
    for (name, _, url, line, column), script in zip(keys, scripts, strict=True):
        entry: Json = {}
        if script:
            entry["place"] = resolver.resolve(script, line, column)
            name = resolver.function_name(script, name, line, column)
        elif url:
            entry["place"] = {"file": resolver.display_name(url), "line": line + 1, "column": column + 1}
        functions.append(entry | {"name": resolver.display_name(name) or "(anonymous)"})
    return functions


def redact_frame(page: Page, frame: Json) -> Json:
    scrubbed: Json = page.secrets.scrub_all(frame)
    return scrubbed | {"url": redact_url(scrubbed["url"])}


def drop_injected_frames(profile: Json, is_injected: Callable[[Json], bool]) -> Json:
    """Remove injected scripts' frames and the built-ins they call. Their time goes to the caller, or (program)."""
    nodes = {node["id"]: node for node in profile["nodes"]}
    kept_nodes: list[Json] = []
    children: dict[tuple[int, FunctionKey], Json] = {}

    def child(parent: Json | None, frame: Json) -> Json:
        key = (parent["id"] if parent else 0, function_key(frame))
        if key not in children:
            children[key] = {"id": len(kept_nodes) + 1, "callFrame": frame, "hitCount": 0, "children": []}
            kept_nodes.append(children[key])
            if parent:
                parent["children"].append(len(kept_nodes))
        return children[key]

    first = profile["nodes"][0]
    root = child(None, first["callFrame"])
    replacements = {first["id"]: root}
    stack = [(id, root, False) for id in first.get("children", ())]
    while stack:
        id, parent, in_injected = stack.pop()
        frame = nodes[id]["callFrame"]
        dropped = in_injected if frame["scriptId"] == "0" else is_injected(frame)
        replacement = parent if dropped else child(parent, frame)
        replacements[id] = child(root, _PROGRAM) if replacement is root else replacement
        stack += [(each, replacement, dropped) for each in nodes[id].get("children", ())]
    for id in profile["samples"]:
        replacements[id]["hitCount"] += 1
    return profile | {"nodes": kept_nodes, "samples": [replacements[id]["id"] for id in profile["samples"]]}


def function_times(profile: Json) -> tuple[Counter[FunctionKey], Counter[FunctionKey]]:
    """Each function's self time and total time, in microseconds."""
    keys = {node["id"]: function_key(node["callFrame"]) for node in profile["nodes"]}
    parents = {each: node["id"] for node in profile["nodes"] for each in node["children"]}
    by_node: Counter[int] = Counter()
    # A sample stands for the time until the next.
    for id, delta in zip(profile["samples"], profile["timeDeltas"][1:], strict=False):
        by_node[id] += max(delta, 0)
    self_time: Counter[FunctionKey] = Counter()
    total_time: Counter[FunctionKey] = Counter()
    for id, duration_us in by_node.items():
        if keys[id][0] in _NOT_CODE:
            continue
        self_time[keys[id]] += duration_us
        callers = set()
        while id in parents:
            callers.add(keys[id])
            id = parents[id]
        total_time.update(dict.fromkeys(callers, duration_us))
    return self_time, total_time


def function_key(frame: Json) -> FunctionKey:
    return frame["functionName"], frame["scriptId"], frame["url"], frame["lineNumber"], frame["columnNumber"]
