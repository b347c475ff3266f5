"""A request and its reply as the activity log may keep them: without typed text, scripts, results or headers."""

import re
from collections import deque
from typing import Any

from chrome_agent.macros import cause
from chrome_agent.secrets.redaction import Secrets
from chrome_agent.snapshot.delta import truncate
from chrome_agent.store.activity import bare_url
from chrome_agent.types import Json

WITHHELD = "<withheld>"
# Request keys whose values say what a command was aimed at and how. Any other key's text is withheld.
_PLAIN_REQUEST_KEYS = frozenset(
    "cmd id action what method role name inside selector uid match page frame task url by commit dialog verdict "  # noqa: SIM905
    "on_intercept button direction format out filename junit report value_from target gone".split()
)
# What a check looks for in the page is no more private than the page's messages.
_SOUGHT_KEYS = frozenset(("contains", "equals", "matches", "pattern", "text"))
_WITHHELD_REPLY_KEYS = frozenset(
    "result declared_result results output items csv snapshot diff terminal_output variables was".split()  # noqa: SIM905
)
_TYPED_KEYS = ("value", "text", "pairs", "fields", "vars", "dialog_text")
_SCRIPT_KEYS = ("expression", "js")
_STRING_LITERAL = re.compile(r"""(["'`])((?:(?!\1)[^\\\n]){4,200})\1""")
_URL = re.compile(r"""\b(?:(?:https?|wss?|file)://|data:)[^\s"']*[^\s"'.,:)]""")
_QUERY = re.compile(r"""\?[^\s"'=]*=[^\s"']*[^\s"'.,:)]""")
_FIELD_VALUE = re.compile(r'value="(?:[^"\\]|\\.)*+"?')
_REMEMBERED_REQUESTS = 200
_MAX_TEXT_CHARS = 1000
_MAX_MESSAGE_CHARS = 240
_MAX_ITEMS = 20
_MAX_DEPTH = 6


class DetailFilter:
    """Remembers what callers have typed lately, since the page may echo it in a later command's reply."""

    def __init__(self) -> None:
        self._typed: deque[Any] = deque(maxlen=_REMEMBERED_REQUESTS)
        # What was withheld from the latest problems. The error of a batch or macro quotes that of its step.
        self._withheld: deque[list[str]] = deque(maxlen=_MAX_ITEMS)

    def remember(self, cmd: str, request: Json) -> None:
        if cmd not in ("assert", "wait"):
            self._typed.extend(request[key] for key in _TYPED_KEYS if key in request)

    def details(self, request: Json, reply: Json, secrets: Secrets) -> tuple[str, Json, Json]:
        """The cause, the request and the reply."""
        checks = request.get("cmd") in ("assert", "wait")
        on_value = request.get("what") == "value"
        sought = checks and not on_value and request.get("what") != "js"
        own = _texts(
            [request.get(key) for key in (_SOUGHT_KEYS if on_value else () if checks else _TYPED_KEYS)]
        )
        if on_value:
            own += _texts((reply.get("assertion") or {}).get("actual"))
        scripts = _texts(
            [request.get(key) for key in (*_SCRIPT_KEYS, *["pattern"] * (checks and not sought))]
        )
        own += [*scripts, *(match[2] for script in scripts for match in _STRING_LITERAL.finditer(script))]
        if request.get("cmd") == "press" and len(key := str(request.get("key")).rpartition("+")[2]) == 1:
            own.append(key)
        if request.get("cmd") in ("batch", "macro"):
            own += [text for texts in self._withheld for text in texts]
            self._withheld.clear()
        self._withheld.append(own)
        typed = _typed_parts(own, _texts(list(self._typed)))

        def clean(text: str) -> str:
            text = _QUERY.sub(
                "", _URL.sub(lambda match: bare_url(match[0]), secrets.scrub(text)[: 20 * _MAX_TEXT_CHARS])
            )
            text = _FIELD_VALUE.sub(f"value={WITHHELD}", text)
            return truncate(_without_echoes(text, typed), _MAX_TEXT_CHARS)

        def from_request(key: str, value: str, parent: str) -> str:
            is_sought = key in _SOUGHT_KEYS and (sought or parent == "expect")
            is_plain = key in _PLAIN_REQUEST_KEYS and parent in (
                "",
                "pairs",
                "fields",
                "expect",
                "from",
                "to",
            )
            if (
                key == "key"
                and not parent
                and len(value.rpartition("+")[2]) > 1
                and reply.get("code") != "bad_request"
            ):
                return value
            if key == "url" and not parent:
                value = bare_url(value if "://" in value else f"https://{value}")
            return clean(value) if is_sought or is_plain else WITHHELD

        def from_reply(key: str, value: str, parent: str) -> str:
            return (
                value if key in ("code", "verdict", "verdict_reason", "next", "tone", "uid") else clean(value)
            )

        kept = _copy(_with_lengths(reply), from_reply, _WITHHELD_REPLY_KEYS)
        # A run's own reply has its error, and the stopped step's reply has what the page showed.
        step = kept.get("reply")
        if request.get("cmd") == "batch" and "stopped_at" in reply:
            step = _copy(_with_lengths(reply["results"][-1]), from_reply, _WITHHELD_REPLY_KEYS)
        explanation = cause.explain(kept)
        inner = cause.findings(step) if isinstance(step, dict) else []
        message = " ".join([*(each for each in inner if each not in explanation), explanation])
        return (
            truncate(message, _MAX_MESSAGE_CHARS),
            _copy(request, from_request, frozenset(("commands", "args", "params"))),
            kept,
        )


def _with_lengths(reply: Json) -> Json:
    """The reply with each value that was read back reduced to its length, as a secret's is."""

    def reduce(check: Any) -> Any:
        if not isinstance(check, dict) or not {"requested", "actual"} & check.keys():
            return check
        if isinstance(check.get("requested"), bool):
            return check
        lengths = {f"{key}_length": len("".join(_texts(check.get(key)))) for key in ("requested", "actual")}
        rest = {key: value for key, value in check.items() if key not in ("requested", "actual")}
        return rest | lengths | {"redacted": True}

    reduced = dict(reply)
    if "value" in reply:
        reduced["value"] = reduce(reply["value"])
    if isinstance(reply.get("values"), list):
        reduced["values"] = [reduce(each) for each in reply["values"]]
    if isinstance(reply.get("reply"), dict):
        reduced["reply"] = _with_lengths(reply["reply"])
    reduced.pop("late", None)
    return reduced


def _copy(
    data: Any, text: Any, withheld: frozenset[str], key: str = "", parent: str = "", depth: int = 0
) -> Any:
    """A bounded copy. `text` gives each string's replacement from its key, itself and the key above that."""
    if depth > _MAX_DEPTH or key in withheld:
        return WITHHELD
    if isinstance(data, dict):
        items = list(data.items())[: 3 * _MAX_ITEMS]
        return {name[:80]: _copy(value, text, withheld, name, key, depth + 1) for name, value in items}
    if isinstance(data, list):
        return [_copy(each, text, withheld, key, parent, depth + 1) for each in data[:_MAX_ITEMS]]
    if isinstance(data, str):
        return text(key, data, parent)
    return WITHHELD if key == "value" or parent == "vars" else data


def _texts(data: Any) -> list[str]:
    """The strings in a value, a list of them, a form's pairs or a macro's variables."""
    if isinstance(data, dict):
        return _texts(
            data["value"] if "value" in data else [] if "value_from" in data else list(data.values())
        )
    if isinstance(data, list):
        return [text for each in data for text in _texts(each)]
    return [str(data)] if type(data) in (str, int, float) and data != "" else []


def _typed_parts(own: list[str], earlier: list[str]) -> dict[str, str]:
    """The lines of typed text, longest first, with their folded forms. Short text counts only from this request."""
    parts = {line.strip()[:80] for text in own for line in text.splitlines()[:_MAX_ITEMS]} - {""}
    parts |= {
        part
        for text in earlier
        for line in text.splitlines()[:_MAX_ITEMS]
        if len(part := line.strip()[:80]) >= 4
    }
    return {part: _fold(part) for part in sorted(parts, key=len, reverse=True)}


def _fold(text: str) -> str:
    """Equal for texts that `re.IGNORECASE` takes as equal, which includes the Turkish forms of i."""
    return text.replace("\u0130", "i").replace("\u0131", "i").casefold()


def _without_echoes(text: str, typed: dict[str, str]) -> str:
    folded = _fold(text)
    # Only the parts that occur are compiled, since `re` keeps its last 512 patterns, whatever their size.
    patterns = [
        # The rest of a long text goes with its start, and a short one counts only as a whole word.
        re.escape(part) + r"[^\n]*" * (len(part) == 80)
        if len(part) >= 4
        else rf"(?<!\w){re.escape(part)}(?!\w)"
        for part, folded_part in typed.items()
        if folded_part in folded
    ]
    return re.sub("|".join([WITHHELD, *patterns]), WITHHELD, text, flags=re.I) if patterns else text
