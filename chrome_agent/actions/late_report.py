"""The `late` entry of an action: what is new since the caller last heard of it, within the budget."""

from collections.abc import Iterable
from typing import TypeVar, cast

import msgspec

from chrome_agent.actions.report_builder import alert_texts, describe_action, render_changes, shown_changes
from chrome_agent.actions.unfinished import UnfinishedAction
from chrome_agent.snapshot.delta import truncate
from chrome_agent.verdict.evidence import Evidence, Message, RequestInfo
from chrome_agent.verdict.report import LateReport, requests_to_list

T = TypeVar("T", bound=str | Message | RequestInfo)


class _Allowance:
    """The characters that an entry has left. A budget of 0 is no limit."""

    def __init__(self, budget: int) -> None:
        self.left = budget or None
        self.exceeded = False

    def fit(self, items: Iterable[T]) -> list[T]:
        fitted: list[T] = []
        for item in items:
            size = len(_text(item))
            if self.left is not None and size > self.left:
                self.exceeded = True
                # The first of each kind is cut and not dropped, since the verdict may rest on it.
                if self.left and not fitted:
                    fitted.append(cast(T, _cut(item, self.left)))
                    self.left = 0
                break
            fitted.append(item)
            self.left = self.left and self.left - size
        return fitted


def build_late_report(entry: UnfinishedAction, evidence: Evidence, budget: int) -> LateReport:
    action, rule = entry.action, entry.reported
    said, allowance = list(entry.said), _Allowance(budget)

    def unsaid(items: Iterable[T]) -> list[T]:
        new = []
        for item in items:
            if item in said:
                said.remove(item)
            else:
                new.append(item)
        entry.said += new
        return new

    requests = requests_to_list(unsaid(evidence.requests))
    failed_request = rule.reason == "request_failed"
    requests = allowance.fit(requests) if failed_request else requests
    errors = allowance.fit(unsaid(evidence.errors))
    messages = allowance.fit(unsaid(evidence.messages))
    alerts = allowance.fit(unsaid(alert_texts(action)))
    requests = requests if failed_request else allowance.fit(requests)
    shown = shown_changes(action, evidence)
    return LateReport(
        cmd=action.page_context.cmd,
        id=action.page_context.id,
        message=describe_action(action, entry.gesture),
        verdict=rule.verdict,
        verdict_reason=rule.reason,
        next=rule.next,
        delta="" if allowance.left == 0 else render_changes(action, shown, allowance.left or 0) or "",
        requests=requests,
        errors=errors,
        alerts=alerts,
        messages=messages,
        values=list(action.read_back.values) if rule.verdict == "not_kept" else [],
        truncated=allowance.exceeded or (allowance.left == 0 and bool(shown)),
        **(msgspec.structs.asdict(action.control) if action.control else {}),
    )


def _text(item: str | Message | RequestInfo) -> str:
    if isinstance(item, RequestInfo):
        return item.url + (item.error or "")
    return item if isinstance(item, str) else item.text


def _cut(item: str | Message | RequestInfo, length: int) -> str | Message | RequestInfo:
    if isinstance(item, str):
        return truncate(item, length)
    if isinstance(item, Message):
        return msgspec.structs.replace(item, text=truncate(item.text, length))
    return msgspec.structs.replace(item, url=truncate(item.url, length), error=None)
