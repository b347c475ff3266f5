"""Telling the page's messages from its content, and judging their tone by several signs together."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from typing import NamedTuple

import msgspec

from chrome_agent.verdict.color_tone import color_tone, is_among
from chrome_agent.verdict.evidence import Message, Tone
from chrome_agent.verdict.word_tone import name_words, named_tones, text_tone

# The score at which a tone is believed, and the one that takes two independent signs.
_ENOUGH = 2
_CORROBORATED = 4
# Up to this many boxes of text may appear together and each still be an answer. More is a view.
_FEW = 4
_BY_SEVERITY: tuple[Tone, ...] = ("error", "warning", "success", "info")
_NOTICE_NAMES = name_words(
    "toast toasts toaster toastify snackbar snack notification notifications notice notify"
)
_NOTICE_NAMES |= {"notyf", "growl", "flash", "alert", "banner"}
_MESSAGE_NAMES = _NOTICE_NAMES | {
    "message",
    "messages",
    "msg",
    "feedback",
    "callout",
    "helper",
    "validation",
    "errorlist",
    "messagelist",
}
_CONTENT_NAMES = name_words("badge chip tag pill lozenge price amount counter count diff token hljs")
_SIGNED_NUMBER = re.compile(r"(?:^|[\s(:])[-\u2212\u25bc\u2193]\s?\W?\d")


class TextSigns(msgspec.Struct, kw_only=True, frozen=True):
    """What the probe saw of one box of text that appeared. See injected/src/probe/message-signs.js."""

    text: str
    # Backend node ids: the element that holds the text, and the field that the text is about.
    node: int = 0
    field: int | None = None
    field_invalid: bool = False
    # alert, alertdialog, status, log, live (any other live region), or none.
    role: str = ""
    # Tags, classes and short attributes: of the box, of its icons, and of the three elements around it.
    names: str = ""
    icon_names: str = ""
    outer_names: str = ""
    text_color: list[float] | None = None
    background_color: list[float] | None = None
    border_color: list[float] | None = None
    icons_color: list[list[float]] = []
    # The colours of the page's ordinary text and ground, and of its headings, links and buttons.
    page_colors: list[list[float]] = []
    brand_colors: list[list[float]] = []
    visible: bool = True
    floating: bool = False
    in_dialog: bool = False
    # It is in one of several rows or cards, or in a link, label or menu.
    repeated: bool = False
    caption: bool = False
    buttons: int = 0
    # How many boxes appeared with it, itself included.
    crowd: int = 1
    # It went again before the page was read; or it was there before the form was submitted.
    gone: bool = False
    standing: bool = False


class JudgedMessage(NamedTuple):
    message: Message
    # The page raised it as an alert, so it needs a look even if its tone is unknown.
    is_alert: bool = False
    # It floats or is a status line, and so is likely to be taken away by a timer.
    is_notice: bool = False

    @property
    def needs_attention(self) -> bool:
        return self.message.tone in ("error", "warning") or (self.is_alert and self.message.tone == "unknown")


def alert_message(text: str) -> JudgedMessage:
    """For an alert that has only its words to go by, such as one of `window.alert`."""
    return JudgedMessage(Message(text=text, tone=text_tone(text) or "unknown"), is_alert=True)


def message_tone(
    signs: TextSigns, *, submitted: bool = False, browsing: bool = False, user_texts: Collection[str] = ()
) -> Tone | None:
    """The tone of a message, or None for content.

    `submitted`: the action sent a form or a write, so a whole new view may hold its answer.
    `browsing`: the action opened a tab or a section, so what appears in the page's flow is content.
    `user_texts`: what the user has entered, whose words say nothing when the page repeats them.
    """
    words, outer = name_words(signs.names), name_words(signs.outer_names)
    said = _without(signs.text, user_texts)
    scores = Counter[Tone]()
    for tone, weight in _styled(signs, words, outer):
        scores[tone] += weight
    styled = _best(scores)
    if browsing and not (signs.role or signs.floating) and _MESSAGE_NAMES.isdisjoint(words):
        return None
    tone = _with_words(styled, text_tone(said))
    if signs.standing:
        return "error" if tone == "error" and scores["error"] >= _CORROBORATED else None
    if not signs.visible:
        # Text for screen readers alone has no styling to go by.
        tone = text_tone(said) or "unknown"
        return tone if signs.role == "alert" or (signs.role and tone == "error") else None
    if signs.role == "alert":
        return tone
    if not re.search(r"[^\W\d_]{2}", said) or _offers_a_choice(signs, said):
        return None
    if signs.field_invalid and not signs.caption and (styled == "error" or signs.crowd <= _FEW):
        return tone
    strength = scores[tone] + 2 * (text_tone(said) == tone)
    # A dialog's logo, or a line of a chat or a console, may have any one of the signs.
    if (signs.role == "log" or (signs.in_dialog and tone == "warning")) and strength < _CORROBORATED:
        return None
    is_notice = signs.floating and not _NOTICE_NAMES.isdisjoint(words | outer)
    if is_notice or signs.role == "status":
        return "info" if tone == "unknown" and not is_notice else tone
    return tone if tone != "unknown" and _stands_out(signs, words, tone, strength, submitted) else None


def _styled(signs: TextSigns, words: frozenset[str], outer: frozenset[str]) -> Iterator[tuple[Tone, int]]:
    """Each sign apart from the text's words, with its weight."""
    if signs.field_invalid:
        yield "error", 3
    yield from ((tone, 3) for tone in named_tones(words))
    # An error's icon is often an exclamation mark too. Icons of several other tones are a set with one for each state.
    icon_tones = named_tones(name_words(signs.icon_names), icon=True)
    if len(icon_tones := icon_tones - {"warning"} or icon_tones) == 1:
        yield icon_tones.pop(), 2
    yield from ((tone, 2 if signs.field else 1) for tone in named_tones(outer))
    paints = [(signs.text_color, False, 2), (signs.background_color, True, 2), (signs.border_color, False, 1)]
    icon = next((rgb for rgb in signs.icons_color if color_tone(rgb)), None)
    for rgb, background, weight in (*paints, (icon, False, 3)):
        if rgb and (tone := color_tone(rgb, background=background)) and not is_among(rgb, signs.page_colors):
            yield tone, 1 if is_among(rgb, signs.brand_colors) else weight


def _best(scores: Counter[Tone]) -> Tone:
    tone = max(_BY_SEVERITY, key=scores.__getitem__)
    return tone if scores[tone] >= _ENOUGH else "unknown"


def _with_words(styled: Tone, worded: Tone | None) -> Tone:
    """Words decide where styling says nothing. A failure in a theme's default blue is still a failure."""
    return worded if worded and (styled == "unknown" or (styled == "info" and worded == "error")) else styled


def _without(text: str, user_texts: Collection[str]) -> str:
    for entered in user_texts:
        if len(entered := " ".join(entered.split())) > 3:
            text = text.replace(entered, " ")
    return text


def _offers_a_choice(signs: TextSigns, said: str) -> bool:
    """A dialog that asks before deleting is often red, and reports no failure."""
    return signs.buttons >= 2 and text_tone(said) != "error"


def _stands_out(signs: TextSigns, words: frozenset[str], tone: Tone, strength: int, submitted: bool) -> bool:
    """Whether text with a tone, but with no role or place that makes it a message, is one all the same."""
    is_named = not _MESSAGE_NAMES.isdisjoint(words) or (
        tone in ("error", "warning") and tone in named_tones(words)
    )
    if signs.caption and not (signs.field and is_named):
        return False
    is_badge = _MESSAGE_NAMES.isdisjoint(words) and not _CONTENT_NAMES.isdisjoint(words) and not signs.field
    if is_badge or (not is_named and _SIGNED_NUMBER.search(signs.text)):
        return False
    if signs.field and tone == "error" and (is_named or not signs.repeated or strength >= _CORROBORATED):
        # In a whole form, help text may have the words of an error, but not its colour or its name.
        looks_it = is_named or color_tone(signs.text_color) == "error"
        return signs.crowd <= _FEW or (looks_it and (submitted or strength >= _CORROBORATED))
    if signs.repeated or signs.crowd > _FEW:
        in_view = signs.crowd <= _FEW or submitted
        return (
            in_view and strength >= _CORROBORATED and (is_named or (not signs.repeated and tone == "error"))
        )
    # Amber, green and blue are everyday colours of content, so they need a second sign.
    return tone == "error" or is_named or signs.floating or bool(signs.role) or strength >= _CORROBORATED
