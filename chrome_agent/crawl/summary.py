"""What a crawl came to, over all its runs."""

import math
from array import array
from collections import Counter

from chrome_agent.types import Json


class CrawlSummary:
    def __init__(self) -> None:
        self._ok = self._retries = 0
        self._durations = array("I")
        self._kinds: Counter[str] = Counter()
        # A bad row that was corrected has two lines, and counts once.
        self._bad: set[int] = set()

    @property
    def rows(self) -> int:
        return self._ok + self._kinds.total()

    def add(self, result: Json) -> None:
        if result["line"] in self._bad:
            self._bad.remove(result["line"])
            self._kinds["bad_request"] -= 1
        if result["ok"]:
            self._ok += 1
        else:
            self._kinds[kind := _kind(result)] += 1
            if kind == "bad_request" and not result["attempts"]:
                self._bad.add(result["line"])
        self._retries += max(0, result["attempts"] - 1)
        if "duration_ms" in result and result["attempts"] and result.get("code") != "unknown":
            self._durations.append(result["duration_ms"])

    def counts(self) -> Json:
        ordered = sorted(self._durations)
        ranks = {
            f"p{share}_ms": ordered[math.ceil(len(ordered) * share / 100) - 1] if ordered else None
            for share in (50, 95)
        }
        return {
            "succeeded": self._ok,
            "failed": self._kinds.total(),
            "failures": dict((+self._kinds).most_common()),
            "retries": self._retries,
            **ranks,
        }


def _kind(result: Json) -> str:
    if result.get("verdict") == "unknown":
        return "unknown"
    if result.get("code") == "http_error":
        return f"http_{result['landed']['http_status']}"
    return str(result.get("code"))


def text(report: Json) -> str:
    left = f", {report['left']} left" if report["left"] else ""
    earlier = f" ({report['earlier']} from earlier runs)" if report["earlier"] else ""
    lines = [f"{report['rows']} rows: {report['succeeded']} ok, {report['failed']} failed{left}{earlier}"]
    if report["failures"]:
        lines.append("failures: " + ", ".join(f"{kind} {n}" for kind, n in report["failures"].items()))
    if report["p50_ms"] is not None:
        spread = f"p50 {report['p50_ms']} ms, p95 {report['p95_ms']} ms"
        lines.append(f"{spread}; {report['retries']} retries; {report['seconds']} s in this run")
    return "\n".join([*lines, f"results: {report['out']}"])
