"""From the text and dialogs that an action brought up to the `messages` and the `question` of its reply."""

from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING

import msgspec

from chrome_agent.actions.action import Action
from chrome_agent.actions.gesture import Gesture
from chrome_agent.page.frame import Document
from chrome_agent.snapshot.delta import truncate
from chrome_agent.snapshot.node import normalize_name
from chrome_agent.verdict.evidence import InvalidField, Message, Question
from chrome_agent.verdict.messages import JudgedMessage, TextSigns, alert_message, message_tone
from chrome_agent.verdict.questions import is_question
from chrome_agent.verdict.word_tone import text_tone

if TYPE_CHECKING:
    from chrome_agent.injected import results

_MAX_TEXT = 300
_MAX_MESSAGES = 10


def read_messages(
    document: Document, found: "results.WatchFindings", gesture: Gesture, *, wrote: bool, browsing: bool
) -> list[JudgedMessage]:
    """`wrote`: the action sent a request that is no GET. `browsing`: its target was a tab, a row or the like."""
    answer = found["answer"]
    texts = msgspec.convert(answer["texts"], list[TextSigns]) if answer else []
    visible = [normalize_name(signs.text) for signs in texts if signs.visible]

    def is_noise(signs: TextSigns) -> bool:
        if signs.visible:
            # A validator may object to the start of a value, and take that back once it is whole.
            return signs.gone and signs.field is not None and gesture.intent == "set_value"
        # Hidden text repeats what is shown, announces a route, or narrates the widget that is being used.
        is_error = text_tone(signs.text) == "error"
        repeats = any(_overlap(normalize_name(signs.text), each) for each in visible)
        return repeats or not (is_error or (gesture.intent != "set_value" and signs.text in found["alerts"]))

    submitted = wrote or bool(answer and answer["submitted"]) or gesture.intent == "set_value"
    judged = judge_texts(
        document,
        [signs for signs in texts if not is_noise(signs)],
        submitted=submitted,
        browsing=not submitted and (browsing or bool(answer and answer["opens_dialog"])),
        entered=answer["entered"] if answer else (),
    )
    # An alert can come and go, or stand in a crowd, without its signs being read. Its words must then do.
    seen = [normalize_name(signs.text) for signs in texts if signs.role == "alert"]
    unseen = [
        text for text in found["alerts"] if not any(_overlap(normalize_name(text), each) for each in seen)
    ]
    return judged + [alert_message(_clean(document, text)) for text in unseen]


def judge_texts(
    document: Document,
    texts: Iterable[TextSigns],
    *,
    submitted: bool,
    browsing: bool = False,
    entered: Collection[str] = (),
) -> list[JudgedMessage]:
    return [
        JudgedMessage(
            Message(
                text=_clean(document, signs.text),
                tone=tone,
                uid=None if signs.gone else document.uids.uid(signs.node),
                field=document.uids.uid(signs.field) if signs.field and not signs.floating else None,
            ),
            is_alert=signs.role == "alert",
            is_notice=signs.floating or signs.role in ("alert", "status") or tone == "success",
        )
        for signs in texts
        if (tone := message_tone(signs, submitted=submitted, browsing=browsing, user_texts=entered))
    ]


def with_invalid_fields(
    judged: list[JudgedMessage], invalid: Sequence[InvalidField]
) -> tuple[JudgedMessage, ...]:
    """Adds an error for each field that was marked invalid with no message, and keeps the gravest if there are many."""
    explained = {each.message.field for each in judged if each.needs_attention}
    texts = [normalize_name(each.message.text) for each in judged]
    judged = judged + [
        JudgedMessage(
            Message(text=f"{field.name}: {field.message or 'invalid'}", tone="error", field=field.uid)
        )
        for field in invalid
        if field.uid not in explained
        and not (
            field.message
            and any(
                each.needs_attention and _overlap(normalize_name(field.message), text)
                for each, text in zip(judged, texts, strict=True)
            )
        )
    ]
    distinct: dict[tuple[str, str | None], JudgedMessage] = {}
    for each in judged:
        distinct.setdefault((each.message.text, each.message.field), each)
    return tuple(sorted(distinct.values(), key=lambda each: not each.needs_attention)[:_MAX_MESSAGES])


def read_question(
    action: Action, gesture: Gesture, document: Document, answer: "results.PageAnswer"
) -> Question | None:
    if not (dialog := answer["dialog"]):
        return None
    asked = is_question(
        dialog["text"],
        buttons=len(dialog["buttons"]),
        fields=dialog["fields"],
        alert=dialog["alert"],
        has_list=dialog["has_list"],
        intent=gesture.intent,
        control_name=action.control.name if action.control else "",
        opens_dialog=answer["opens_dialog"],
    )
    if not asked:
        return None
    buttons = [document.control(node) for node in dialog["buttons"]]
    return Question(
        text=_clean(document, dialog["text"]), uid=document.uids.uid(dialog["node"]), buttons=buttons
    )


def _overlap(one: str, other: str) -> bool:
    return one in other or other in one


def _clean(document: Document, text: str) -> str:
    return truncate(document.tab.secrets.scrub(text), _MAX_TEXT)
