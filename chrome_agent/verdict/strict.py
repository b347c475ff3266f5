"""Which replies are too doubtful to go on from unattended, for strict batches and the pytest plugin."""

from collections.abc import Collection
from typing import NamedTuple

from chrome_agent.snapshot.node import quote
from chrome_agent.types import Json

_NOT_SERVED = {
    "error": "The server answered with an error",
    "challenge": "The site answered with a bot challenge",
    "unreadable": "The page that loaded could not be read",
}


class Doubt(NamedTuple):
    # A `verdict_reason`, or what a navigation found being served.
    reason: str
    problem: str
    hint: str


def find_doubt(reply: Json, allowed: Collection[str] = ()) -> Doubt | None:
    """The first doubt about a reply that is ok, apart from those whose reason is `allowed`."""
    doubts = [*map(_late_doubt, reply.get("late", ())), _verdict_doubt(reply), _landing_doubt(reply)]
    return next((doubt for doubt in doubts if doubt and doubt.reason not in allowed), None)


def _is_doubtful(report: Json) -> bool:
    # A new document is judged by what is served there.
    return report.get("next") not in (None, "proceed") and report.get("verdict_reason") != "document_replaced"


def _summary(report: Json) -> str:
    said = "".join(f" The page said {quote(message['text'])}." for message in report.get("messages", ())[:1])
    return f"{report['verdict']} ({report['verdict_reason']}), next: {report['next']}.{said}"


def _verdict_doubt(reply: Json) -> Doubt | None:
    if not _is_doubtful(reply):
        return None
    return Doubt(reply["verdict_reason"], f"The verdict is {_summary(reply)}", reply.get("verdict_hint", ""))


def _late_doubt(late: Json) -> Doubt | None:
    if not _is_doubtful(late):
        return None
    problem = f"An earlier {late['cmd']} has turned out {_summary(late)}"
    return Doubt(late["verdict_reason"], problem, "See late in this step's reply.")


def _landing_doubt(reply: Json) -> Doubt | None:
    landed = reply.get("landed") or {}
    if (serving := landed.get("serving")) not in _NOT_SERVED:
        return None
    status = f" (HTTP {landed['http_status']})" if "http_status" in landed else ""
    hint = landed.get("hint") or "Check the URL, or run inspect."
    return Doubt(serving, f"{_NOT_SERVED[serving]}{status} at {landed['final']}.", hint)
