"""uids: the names that snapshots give to nodes."""

import re

from chrome_agent.errors import Failure

_UID = re.compile(r"(f\d{1,9})?n(\d{1,15})")


class UidNamespace:
    """The uids of one renderer process."""

    def __init__(self, prefix: str, shift: int) -> None:
        self.prefix = prefix
        self.shift = shift
        self.highest = 0

    def uid(self, node: int) -> str:
        if node > self.highest:
            self.highest = node
        return f"{self.prefix}n{node + self.shift}"

    def node(self, uid: str) -> int | None:
        """The node that `uid` would name here."""
        match = _UID.fullmatch(uid)
        if match and (match[1] or "") == self.prefix and 0 < int(match[2]) - self.shift < 2**31:
            return int(match[2]) - self.shift
        return None


def is_uid(text: str) -> bool:
    return bool(_UID.fullmatch(text))


def checked_uid(text: str) -> str:
    if not is_uid(text):
        raise Failure(
            "bad_request",
            f"{text[:80]!r} is not a uid.",
            "A uid looks like n82 and comes from inspect. For words, use name; for CSS, selector.",
        )
    return text
