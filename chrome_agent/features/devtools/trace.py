"""A timeline in the Trace Event format, and where the page's main thread spent its time."""

import asyncio
from collections import Counter, defaultdict

import orjson

from chrome_agent.cdp import codec
from chrome_agent.cdp.connection import CdpError
from chrome_agent.errors import Failure
from chrome_agent.features.devtools.profiler import Profiler, ProfileResult
from chrome_agent.features.devtools.source_resolver import SourceResolver
from chrome_agent.features.devtools.streams import read_stream
from chrome_agent.secrets.credentials import redact_header, redact_url
from chrome_agent.types import Json

_CATEGORIES = (
    *("devtools.timeline", "disabled-by-default-devtools.timeline", "loading", "blink.user_timing"),
    *("disabled-by-default-devtools.timeline.frame", "blink.console"),
)
_KINDS = {
    name: kind
    for kind, names in {
        "scripting": "EvaluateScript FunctionCall EventDispatch TimerFire FireAnimationFrame FireIdleCallback "
        "RunMicrotasks v8.compile v8.compileModule v8.evaluateModule XHRReadyStateChange XHRLoad",
        "rendering": "Layout UpdateLayoutTree HitTest PrePaint Layerize",
        "painting": "Paint PaintImage Commit",
        "parsing": "ParseHTML ParseAuthorStyleSheet",
        "gc": "MinorGC MajorGC",
        "other": "RunTask",
    }.items()
    for name in names.split()
}
_SCRIPT_EVENTS = ("FunctionCall", "EvaluateScript", "v8.compile")
_LONG_TASK_US = 50_000
_MAX_TRACE_BYTES = 512 << 20


class TraceProfiler(Profiler):
    async def start(self) -> None:
        config = {"includedCategories": _CATEGORIES, "excludedCategories": ["*"]}
        try:
            await self.session.send("Tracing.start", traceConfig=config, transferMode="ReturnAsStream")
        except CdpError as error:
            if "already" not in error.message:
                raise
            raise Failure(
                "busy", "The browser is already recording a trace.", "Run perf trace stop on its page."
            ) from error

    async def stop(self, resolver: SourceResolver) -> ProfileResult:
        ended: asyncio.Queue[Json] = asyncio.Queue()
        self.session.on("Tracing.tracingComplete", ended.put_nowait)
        await self.session.send("Tracing.end")
        complete = await ended.get()
        data = await read_stream(self.session, complete["stream"], _MAX_TRACE_BYTES)
        result = await asyncio.to_thread(self._read, data)
        if complete["dataLossOccurred"]:
            result.summary["warnings"] = ["Chrome's buffer filled up, so the trace is incomplete."]
        return result

    def _read(self, data: bytes) -> ProfileResult:
        trace = codec.loads(data)
        events = []
        for event in trace["traceEvents"]:
            event_data = _event_data(event)
            # Leave out injected scripts, none of which has a URL.
            if (
                event["name"] in _SCRIPT_EVENTS
                and event["ph"] == "X"
                and not event_data.get("url", event_data.get("fileName"))
            ):
                continue
            _hide_credentials(event)
            events.append(event)
        trace = self.page.secrets.scrub_all({"traceEvents": events})
        return ProfileResult(summarise_trace(events, self.page.target), orjson.dumps(trace))


def summarise_trace(events: list[Json], frame: str) -> Json:
    """Summarise the work of the main threads that have rendered `frame`."""
    processes = {
        each.get("processId")
        for event in events
        if event["name"] in ("TracingStartedInBrowser", "FrameCommittedInBrowser")
        for each in _event_data(event).get("frames", [_event_data(event)])
        if each.get("frame") == frame
    }
    threads: defaultdict[tuple[int, int], list[Json]] = defaultdict(list)
    for event in events:
        if event["pid"] in processes and event["name"] in _KINDS and "dur" in event:
            threads[event["pid"], event["tid"]].append(event)
    time_by_kind: Counter[str] = Counter()
    long_tasks = []
    for event in events:
        if event["name"] == "thread_name" and event["args"]["name"] == "CrRendererMain":
            enclosing: list[Json] = []
            for each in sorted(threads[event["pid"], event["tid"]], key=lambda e: (e["ts"], -e["dur"])):
                while enclosing and enclosing[-1]["ts"] + enclosing[-1]["dur"] <= each["ts"]:
                    enclosing.pop()
                time_by_kind[_KINDS[each["name"]]] += each["dur"]
                if enclosing:
                    time_by_kind[_KINDS[enclosing[-1]["name"]]] -= each["dur"]
                elif each["dur"] >= _LONG_TASK_US:
                    long_tasks.append(each["dur"])
                enclosing.append(each)
    return {
        "events": len(events),
        "main_thread_ms": {kind: round(max(time, 0) / 1000) for kind, time in time_by_kind.most_common()},
        "long_tasks": len(long_tasks),
        "longest_task_ms": round(max(long_tasks) / 1000) if long_tasks else None,
    }


def _event_data(event: Json) -> Json:
    data = event.get("args", {}).get("data")
    return data if isinstance(data, dict) else {}


def _hide_credentials(value: object) -> None:
    """Take the credentials out of URLs and headers, in place."""
    if isinstance(value, list):
        for each in value:
            _hide_credentials(each)
    elif isinstance(value, dict):
        if isinstance(value.get("name"), str) and isinstance(value.get("value"), str):
            value["value"] = redact_header(value["name"], value["value"])
        for key, each in value.items():
            if not isinstance(each, str):
                _hide_credentials(each)
            elif "://" in each:
                value[key] = redact_url(each)
