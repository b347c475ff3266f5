"""Whether a field that an action emptied lost its text, or gave it up as intended."""

import re
from typing import TYPE_CHECKING
from urllib.parse import unquote_plus

import orjson

from chrome_agent.actions.action import Action
from chrome_agent.actions.observations import PageChanges
from chrome_agent.snapshot.node import normalize_name

if TYPE_CHECKING:
    from chrome_agent.injected import results

_CLEARING = re.compile(
    r"\b(?:clear|reset|discard|cancel|start over"
    r"|leeren|zurücksetzen|verwerfen|effacer|réinitialiser|borrar|limpiar)\b|清除|重置|クリア",
    re.I,
)
# A shorter text turns up in any page or request by chance.
_MIN_DISTINCTIVE = 3


def was_given_up(action: Action, changes: PageChanges, field: "results.ClearedField") -> bool:
    confirmed = any(
        dialog.type == "confirm" and dialog.answer == "accept"
        for dialog in (*action.dialogs, *action.page.dialogs.unreported)
    )
    if (
        field["discarded"]
        or confirmed
        or (action.control and action.control.role == "button" and _CLEARING.search(action.control.name))
    ):
        return True
    succeeded = any(each.method != "GET" and each.status and each.status < 400 for each in changes.requests)
    if field["submitted"] and (succeeded or any(each.message.tone == "success" for each in changes.messages)):
        return True
    text = field["was"].strip()
    return (len(text) >= _MIN_DISTINCTIVE or field["submitted"]) and (
        _is_shown(text, changes) or _was_requested(text, action)
    )


def _is_shown(text: str, changes: PageChanges) -> bool:
    new_lines = "".join(
        change.node.name
        for change in changes.credited
        if change.kind != "removed" and change.node.role != "textbox"
    )
    return normalize_name(text) in normalize_name(new_lines)


def _was_requested(text: str, action: Action) -> bool:
    as_json = orjson.dumps(text).decode()[1:-1]
    sent = (
        f"{each.url} {each.request.get('postData', '')}"
        for each in action.page.network.since(action.started)
        if each.type in ("Fetch", "XHR", "Document")
    )
    return any(text in data or as_json in data or text in unquote_plus(data) for data in sent)
