"""Where in a reply the engine puts identifiers of its own, which stay intact even if a secret matches one.

A place is given by its whole path, so a page's data cannot be exempt by having a key such as `code` or `id`. Lists
are transparent. Whatever is not named here is redacted.
"""

from typing import Any

Shape = dict[str, Any]

# A string that the engine made.
OWN: Shape = {}
# Data that the page made, in which a key or a number may be a secret too.
FOREIGN: Shape = {}


def _own(*keys: str) -> Shape:
    return dict.fromkeys(keys, OWN)


_CONTROL = _own("uid", "role")
_OUTCOME = _own("cmd", "code", "delivery", "next", "page", "verdict", "verdict_reason")
_REQUEST: Shape = _own("cmd", "page", "role", "uid", "value_from")
_REQUEST |= {"pairs": _REQUEST, "fields": _REQUEST}

REPLY: Shape = {
    **_OUTCOME,
    **_CONTROL,
    **_own("id", "path", "junit", "report"),
    **dict.fromkeys(
        (
            "candidates",
            "dismiss_with",
            "invalid",
            "marks",
            "successor",
            "value",
            "values",
            "values_cleared",
            "values_lost",
        ),
        _CONTROL,
    ),
    **dict.fromkeys(("dropped", "entries", "opened", "refused"), _OUTCOME),
    **dict.fromkeys(("declared_result", "result", "variables", "watches"), FOREIGN),
    "assertion": _own("comparator", "kind"),
    "download": _own("path"),
    "events": {"params": FOREIGN, **_own("page", "tab", "opener", "time", "type")},
    "focus": _own("from", "to"),
    "intercepted_by": {"uid": OWN, "dismiss_with": _CONTROL},
    "items": {"columns": FOREIGN, "fields": FOREIGN},
    "landed": _own("serving"),
    "macro": {
        "steps": {"do": _REQUEST, "fallbacks": _REQUEST, "expect": _OUTCOME, "recorded_target": _CONTROL}
    },
    "messages": _own("uid", "field"),
    "notes": _own("path"),
    "pending": _own("kind"),
    "question": {"uid": OWN, "buttons": _CONTROL},
    "requests": {"requestHeaders": FOREIGN, "responseHeaders": FOREIGN},
    "stream_messages": _own("direction"),
    "tabs": _own("id", "page"),
    "tools": {"input_schema": FOREIGN},
}
# These hold whole replies, or parts of them.
REPLY |= dict.fromkeys(("late", "output", "reply", "results", "steps"), REPLY)
