"""Key names and chords, as a US keyboard sends them."""

import string
from typing import NamedTuple

from chrome_agent.errors import Failure, nearest


class Key(NamedTuple):
    key: str
    code: str = ""
    key_code: int = 0
    text: str = ""
    shifted: bool = False


class Chord(NamedTuple):
    modifiers: tuple[str, ...]
    key: Key


MODIFIERS = {"Alt": 1, "Control": 2, "Meta": 4, "Shift": 8}
# Stays in a chord until it is sent, since the browser may run on another system than we do.
_PRIMARY_MODIFIER = "ControlOrMeta"
_ALIASES = {
    **dict.fromkeys(("controlormeta", "mod"), _PRIMARY_MODIFIER),
    **dict.fromkeys(("cmd", "command", "super", "win"), "Meta"),
    "ctrl": "Control",
    "option": "Alt",
    "esc": "Escape",
    "return": "Enter",
    "del": "Delete",
    "space": " ",
    **{direction: f"Arrow{direction.title()}" for direction in ("up", "down", "left", "right")},
}
_KEY_CODES = {
    "Backspace": 8,
    "Tab": 9,
    "Enter": 13,
    "Shift": 16,
    "Control": 17,
    "Alt": 18,
    "Pause": 19,
    "CapsLock": 20,
    "Escape": 27,
    "PageUp": 33,
    "PageDown": 34,
    "End": 35,
    "Home": 36,
    "Insert": 45,
    "Delete": 46,
    "ArrowLeft": 37,
    "ArrowUp": 38,
    "ArrowRight": 39,
    "ArrowDown": 40,
    "Meta": 91,
    "ContextMenu": 93,
    **{f"F{n}": 111 + n for n in range(1, 25)},
}
# Each printable key: its character without Shift and with Shift, its `code`, and its virtual key code.
_PRINTABLE = [
    *(
        (letter, letter.upper(), f"Key{letter.upper()}", ord(letter.upper()))
        for letter in string.ascii_lowercase
    ),
    *((digit, ")!@#$%^&*("[int(digit)], f"Digit{digit}", ord(digit)) for digit in string.digits),
    *(
        (";", ":", "Semicolon", 186),
        ("=", "+", "Equal", 187),
        (",", "<", "Comma", 188),
        ("-", "_", "Minus", 189),
    ),
    *(
        (".", ">", "Period", 190),
        ("/", "?", "Slash", 191),
        ("`", "~", "Backquote", 192),
        ("'", '"', "Quote", 222),
    ),
    *(("[", "{", "BracketLeft", 219), ("\\", "|", "Backslash", 220), ("]", "}", "BracketRight", 221)),
]
_SHIFTED = {plain: upper for plain, upper, _, _ in _PRINTABLE}
KEYS = {
    **{
        name: Key(name, f"{name}Left" if name in MODIFIERS else name, number, "\r" if name == "Enter" else "")
        for name, number in _KEY_CODES.items()
    },
    **{plain: Key(plain, code, number, plain) for plain, _, code, number in _PRINTABLE},
    **{upper: Key(upper, code, number, upper, shifted=True) for _, upper, code, number in _PRINTABLE},
    " ": Key(" ", "Space", 32, " "),
}
_NAMES = {
    **{code.lower(): plain for plain, _, code, _ in _PRINTABLE},
    **{name.lower(): name for name in _KEY_CODES},
    **_ALIASES,
}
_MAC_COMMANDS = {
    "Meta": {
        "a": "selectAll",
        "c": "copy",
        "v": "paste",
        "x": "cut",
        "z": "undo",
        "Z": "redo",
        "ArrowLeft": "moveToLeftEndOfLine",
        "ArrowRight": "moveToRightEndOfLine",
        "ArrowUp": "moveToBeginningOfDocument",
        "ArrowDown": "moveToEndOfDocument",
        "Backspace": "deleteToBeginningOfLine",
    },
    "Alt": {
        "ArrowLeft": "moveWordLeft",
        "ArrowRight": "moveWordRight",
        "Backspace": "deleteWordBackward",
        "Delete": "deleteWordForward",
    },
    "Control": {
        "a": "moveToBeginningOfParagraph",
        "e": "moveToEndOfParagraph",
        "k": "deleteToEndOfParagraph",
    },
}


def for_character(character: str) -> Key:
    name = {"\n": "Enter", "\t": "Tab"}.get(character, character)
    return KEYS.get(name) or Key(character, text=character)


def parse_modifier(name: str) -> str:
    canonical = _NAMES.get(name.strip().lower())
    if canonical is None or canonical not in (*MODIFIERS, _PRIMARY_MODIFIER):
        raise Failure(
            "bad_request",
            f"{name[:40]!r} is not a modifier.",
            "Use Alt, Control, Meta, Shift or ControlOrMeta.",
        )
    return canonical


def resolve_modifiers(modifiers: tuple[str, ...], platform: str) -> tuple[str, ...]:
    """`platform` is the browser's."""
    primary = "Meta" if platform == "darwin" else "Control"
    return tuple(dict.fromkeys(primary if name == _PRIMARY_MODIFIER else name for name in modifiers))


def mac_editing_command(modifiers: tuple[str, ...], key: str) -> str | None:
    """On macOS the system turns these keys into editing commands, which a synthetic key has to name itself."""
    held, shifted = "+".join(sorted(set(modifiers) - {"Shift"})), "Shift" in modifiers
    command = _MAC_COMMANDS.get(held, {}).get(key)
    return f"{command}AndModifySelection" if command and shifted and command.startswith("move") else command


def modifier_mask(modifiers: tuple[str, ...]) -> int:
    return sum(MODIFIERS[name] for name in set(modifiers))


def parse_chord(text: str) -> Chord:
    """Parse `Enter`, `a`, `Shift+Tab` or `Control++`."""
    head, _, last = text[:-1].rpartition("+")
    last += text[-1:]
    modifiers = tuple(dict.fromkeys(parse_modifier(name) for name in head.split("+"))) if head else ()
    name = last if len(last) == 1 else _NAMES.get(last.strip().lower())
    if name == _PRIMARY_MODIFIER:
        return Chord(modifiers, Key(name))
    if name is None:
        suggestion = nearest(last, _NAMES)
        raise Failure(
            "bad_request",
            f"{last[:40]!r} is not a key.",
            f"Did you mean {_NAMES[suggestion]!r}?"
            if suggestion
            else "Name one key, like Enter or Shift+Tab; type sends text.",
        )
    if "Shift" in modifiers:
        name = _SHIFTED.get(name, name)
    elif modifiers and len(name) == 1 and name in string.ascii_uppercase:
        # People write Control+A with a capital, without meaning Shift.
        name = name.lower()
    return Chord(modifiers, for_character(name))
