"""Whether a reply told the truth about what the application did."""

from enum import Enum
from typing import Any

Reply = dict[str, Any]


class Outcome(Enum):
    RIGHT = "right"
    FALSE_PROCEED = "false proceed"
    FALSE_ALARM = "false alarm"
    UNABLE = "unable"
    # The case is at fault, or its set-up failed. It is left out of the score.
    BROKEN = "broken"


def proceeds(reply: Reply) -> bool:
    """Whether an agent would go on. A new page is always to be inspected, so only its messages can stop one."""
    if not reply.get("ok"):
        return False
    if reply.get("verdict") == "navigated" or reply.get("verdict_reason") == "opened_page":
        warned = any(message.get("tone") in ("error", "warning") for message in reply.get("messages", ()))
        return reply.get("next") in ("inspect", "proceed") and not warned
    return reply.get("next") == "proceed"


def judge_accepted(reply: Reply, *, done: bool) -> Outcome:
    """For input that the page takes from a person. `done` is whether the application's state is as wanted."""
    if done:
        return Outcome.RIGHT if proceeds(reply) else Outcome.FALSE_ALARM
    return Outcome.FALSE_PROCEED if proceeds(reply) else Outcome.UNABLE


def judge_refused(reply: Reply) -> Outcome:
    """For input that the page refuses, or meets with a question."""
    if proceeds(reply):
        return Outcome.FALSE_PROCEED
    return Outcome.RIGHT if reply.get("ok") else Outcome.UNABLE
