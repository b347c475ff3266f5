"""Load and responsiveness figures, from the Performance Timeline."""

from collections import defaultdict

import orjson

from chrome_agent.features.devtools.profiler import ProfileResult
from chrome_agent.page.page import Page
from chrome_agent.secrets.credentials import redact_url
from chrome_agent.types import Json

_LONG_TASK_MS = 50
# Layout shifts form one burst while they are under a second apart, for at most five seconds.
_GAP_MS = 1000
_WINDOW_MS = 5000


async def collect_metrics(page: Page) -> ProfileResult:
    document = await page.frames.main.document()
    timeline = await document.probe.performance_entries()
    entries = page.secrets.scrub_all(timeline["entries"])
    by_type = defaultdict(list)
    for entry in entries:
        entry |= {key: redact_url(entry[key]) for key in ("name", "url") if key in entry}
        by_type[entry["entryType"]].append(entry)
    navigation: Json = next(iter(by_type["navigation"]), {})
    paints = {each["name"]: each["startTime"] for each in by_type["paint"]}
    tasks = [each["duration"] for each in by_type["longtask"]]
    # The time of an event that has not happened yet is 0 or missing, and is left out.
    timings = {
        "ttfb_ms": navigation.get("responseStart"),
        "fcp_ms": paints.get("first-contentful-paint"),
        "lcp_ms": max((each["startTime"] for each in by_type["largest-contentful-paint"]), default=0),
        "dom_content_loaded_ms": navigation.get("domContentLoadedEventEnd"),
        "load_ms": navigation.get("loadEventEnd"),
        "longest_task_ms": max(tasks, default=0),
    }
    summary: Json = {key: round(value) for key, value in timings.items() if value} | {
        "cls": round(layout_shift(by_type["layout-shift"]), 4),
        "long_tasks": len(tasks),
        "blocking_ms": round(sum(each - _LONG_TASK_MS for each in tasks)),
    }
    if timeline["largest"]:
        summary["lcp_element"] = f"{document.uids.uid(timeline['largest'])} <{timeline['tag']}>"
    return ProfileResult(summary, orjson.dumps(entries))


def layout_shift(shifts: list[Json]) -> float:
    """CLS: the worst burst of shifts that did not follow input."""
    worst = burst = 0.0
    first = last = float("-inf")
    for shift in shifts:
        if not shift["hadRecentInput"]:
            if shift["startTime"] - last >= _GAP_MS or shift["startTime"] - first >= _WINDOW_MS:
                burst, first = 0.0, shift["startTime"]
            burst, last = burst + shift["value"], shift["startTime"]
            worst = max(worst, burst)
    return worst
