"""A crawl's totals and timings, including the runs that it resumed."""

import math
from array import array
from collections import Counter

from chrome_agent.types import Json


class CrawlSummary:
    def __init__(self) -> None:
        self._succeeded = self._retries = 0
        self._durations = array("I")
        self._failures: Counter[str] = Counter()
        # An invalid row that was later corrected has two results, and must count once.
        self._invalid_lines: set[int] = set()

    @property
    def rows(self) -> int:
        return self._succeeded + self._failures.total()

    def add(self, result: Json) -> None:
        if result["line"] in self._invalid_lines:
            self._invalid_lines.remove(result["line"])
            self._failures["bad_request"] -= 1
        if result["ok"]:
            self._succeeded += 1
        else:
            self._failures[kind := _failure_kind(result)] += 1
            if kind == "bad_request" and not result["attempts"]:
                self._invalid_lines.add(result["line"])
        self._retries += max(0, result["attempts"] - 1)
        if "duration_ms" in result and result["attempts"] and result.get("code") != "unknown":
            self._durations.append(result["duration_ms"])

    def counts(self) -> Json:
        ordered = sorted(self._durations)
        percentiles = {
            f"p{percent}_ms": ordered[math.ceil(len(ordered) * percent / 100) - 1] if ordered else None
            for percent in (50, 95)
        }
        return {
            "succeeded": self._succeeded,
            "failed": self._failures.total(),
            "failures": dict((+self._failures).most_common()),
            "retries": self._retries,
            **percentiles,
        }


def _failure_kind(result: Json) -> str:
    if result.get("verdict") == "unknown":
        return "unknown"
    if result.get("code") == "http_error":
        return f"http_{result['landed']['http_status']}"
    return str(result.get("code"))


def format_summary(report: Json) -> str:
    left = f", {report['left']} left" if report["left"] else ""
    earlier = f" ({report['earlier']} from earlier runs)" if report["earlier"] else ""
    lines = [f"{report['rows']} rows: {report['succeeded']} ok, {report['failed']} failed{left}{earlier}"]
    if report["failures"]:
        lines.append("failures: " + ", ".join(f"{kind} {n}" for kind, n in report["failures"].items()))
    if report["p50_ms"] is not None:
        spread = f"p50 {report['p50_ms']} ms, p95 {report['p95_ms']} ms"
        lines.append(f"{spread}; {report['retries']} retries; {report['seconds']} s in this run")
    return "\n".join([*lines, f"results: {report['out']}"])
