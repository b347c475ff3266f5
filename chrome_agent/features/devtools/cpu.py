"""A sampled CPU profile, as a .cpuprofile."""

from collections import Counter
from collections.abc import Callable

import orjson

from chrome_agent.features.devtools.profiler import Profiler, ProfileResult
from chrome_agent.features.devtools.source_resolver import SourceResolver
from chrome_agent.features.devtools.state import script_catalog
from chrome_agent.secrets.credentials import hide_url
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

    async def stop(self, locator: SourceResolver) -> ProfileResult:
        page = self.page
        raw = (await self.session.send("Profiler.stop"))["profile"]
        async with script_catalog(page) as catalogue:
            profile = drop_injected_frames(
                raw, lambda f: not f["url"] and not catalogue.get(page.session, f["scriptId"])
            )
        own, total = function_times(profile)
        ranked = [(key, spent) for key, spent in own.most_common(_MAX_FUNCTIONS) if spent]
        scripts = {key: catalogue.get(page.session, key[1]) for key, _ in ranked}
        await locator.load([each for each in scripts.values() if each])
        functions = []
        for key, spent in ranked:
            name, _, url, line, column = key
            entry: Json = {"self_ms": round(spent / 1000, 1), "total_ms": round(total[key] / 1000, 1)}
            if script := scripts[key]:
                entry["place"] = locator.resolve(script, line, column)
                name = locator.function_name(script, name, line, column)
            elif url:
                entry["place"] = {"file": locator.display_name(url), "line": line + 1, "column": column + 1}
            functions.append(entry | {"name": locator.display_name(name) or "(anonymous)"})
        for node in profile["nodes"]:
            frame = node["callFrame"]
            node["callFrame"] = page.secrets.scrub_all(frame) | {
                "url": hide_url(page.secrets.scrub(frame["url"]))
            }
        summary = {
            "duration_ms": round((profile["endTime"] - profile["startTime"]) / 1000),
            "script_ms": round(own.total() / 1000),
            "functions": functions,
        }
        return ProfileResult(summary, orjson.dumps(profile))


def drop_injected_frames(profile: Json, ours: Callable[[Json], bool]) -> Json:
    """Less our frames and the built-ins that they call. Their time goes to their caller, or to (program)."""
    nodes = {node["id"]: node for node in profile["nodes"]}
    kept: list[Json] = []
    children: dict[tuple[int, FunctionKey], Json] = {}

    def child(parent: Json | None, frame: Json) -> Json:
        key = (parent["id"] if parent else 0, _function_key(frame))
        if key not in children:
            children[key] = {"id": len(kept) + 1, "callFrame": frame, "hitCount": 0, "children": []}
            kept.append(children[key])
            if parent:
                parent["children"].append(len(kept))
        return children[key]

    first = profile["nodes"][0]
    root = child(None, first["callFrame"])
    heirs = {first["id"]: root}
    waiting = [(id, root, False) for id in first.get("children", ())]
    while waiting:
        id, parent, within_ours = waiting.pop()
        frame = nodes[id]["callFrame"]
        dropped = within_ours if frame["scriptId"] == "0" else ours(frame)
        stands = parent if dropped else child(parent, frame)
        heirs[id] = child(root, _PROGRAM) if stands is root else stands
        waiting += [(each, stands, dropped) for each in nodes[id].get("children", ())]
    for id in profile["samples"]:
        heirs[id]["hitCount"] += 1
    return profile | {"nodes": kept, "samples": [heirs[id]["id"] for id in profile["samples"]]}


def function_times(profile: Json) -> tuple[Counter[FunctionKey], Counter[FunctionKey]]:
    """Microseconds in each function itself, and with what it calls."""
    keys = {node["id"]: _function_key(node["callFrame"]) for node in profile["nodes"]}
    parents = {each: node["id"] for node in profile["nodes"] for each in node["children"]}
    by_node: Counter[int] = Counter()
    # A sample stands for the time until the next.
    for id, delta in zip(profile["samples"], profile["timeDeltas"][1:], strict=False):
        by_node[id] += max(delta, 0)
    own: Counter[FunctionKey] = Counter()
    total: Counter[FunctionKey] = Counter()
    for id, spent in by_node.items():
        if keys[id][0] in _NOT_CODE:
            continue
        own[keys[id]] += spent
        callers = set()
        while id in parents:
            callers.add(keys[id])
            id = parents[id]
        total.update(dict.fromkeys(callers, spent))
    return own, total


def _function_key(frame: Json) -> FunctionKey:
    return frame["functionName"], frame["scriptId"], frame["url"], frame["lineNumber"], frame["columnNumber"]
