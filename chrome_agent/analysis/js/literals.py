"""JavaScript's primitive values and operators, for the cases whose result is certain."""

import math
import operator
import re
from collections.abc import Callable
from enum import Enum


class Special(Enum):
    UNKNOWN = "unknown"
    UNDEFINED = "void 0"
    NULL = "null"


UNKNOWN = Special.UNKNOWN
# A number is a finite float. A string holds UTF-16 code units, so that it has JavaScript's length and order.
Primitive = float | str | bool | Special

_ESCAPE = re.compile(
    r"\\(?:x([0-9a-fA-F]{2})|u([0-9a-fA-F]{4})|u\{([0-9a-fA-F]+)\}|([0-3][0-7]{0,2}|[4-7][0-7]?)|(\r\n|.))",
    re.S,
)
_SIMPLE_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f", "v": "\v"} | dict.fromkeys(
    ("\n", "\r", "\r\n", "\u2028", "\u2029"), ""
)
_QUOTED = {"\n": "\\n", "\r": "\\r", "\t": "\\t", '"': '\\"', "\\": "\\\\"}
_ARITHMETIC: dict[str, Callable[[float, float], float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "%": math.fmod,
    "&": lambda a, b: _int32(a) & _int32(b),
    "|": lambda a, b: _int32(a) | _int32(b),
    "^": lambda a, b: _int32(a) ^ _int32(b),
    "<<": lambda a, b: _int32(_int32(a) << (_int32(b) & 31)),
    ">>": lambda a, b: _int32(a) >> (_int32(b) & 31),
    ">>>": lambda a, b: (_int32(a) % 2**32) >> (_int32(b) & 31),
}
_ORDER = {"<": operator.lt, ">": operator.gt, "<=": operator.le, ">=": operator.ge}


def code_units(text: str) -> str:
    def split(match: re.Match[str]) -> str:
        high, low = divmod(ord(match[0]) - 0x10000, 0x400)
        return chr(0xD800 + high) + chr(0xDC00 + low)

    return text if text.isascii() else re.sub("[\U00010000-\U0010ffff]", split, text)


def readable(units: str, errors: str = "replace") -> str:
    return units.encode("utf-16-le", "surrogatepass").decode("utf-16-le", errors)


def parse_string(literal: str) -> str:
    def unescape(match: re.Match[str]) -> str:
        if digits := match[1] or match[2] or match[3]:
            return chr(min(int(digits, 16), 0x10FFFF))
        return chr(int(match[4], 8)) if match[4] else _SIMPLE_ESCAPES.get(match[5], match[5])

    return code_units(_ESCAPE.sub(unescape, literal[1:-1]))


def parse_number(literal: str) -> Primitive:
    literal = literal.replace("_", "")
    # A BigInt is another type, and what 010 means depends on its digits.
    if literal.endswith("n") or re.match(r"0\d", literal) or len(literal) > 200:
        return UNKNOWN
    return _finite(int(literal, 0) if literal[1:2].lower() in ("x", "o", "b") else float(literal))


def parse_int(text: str) -> Primitive:
    match = re.match(
        r" *([+-]?)(?:0[xX]([0-9a-fA-F]{1,13}+)(?![0-9a-fA-F])|(?!0[xX])([0-9]{1,15}+)(?![0-9]))", text
    )
    if not match:
        return UNKNOWN
    return math.copysign(int(match[2], 16) if match[2] else int(match[3]), -1 if match[1] == "-" else 1)


def to_source(value: Primitive) -> str:
    if isinstance(value, str):
        return '"' + "".join(map(_quote_character, readable(value, "surrogatepass"))) + '"'
    if isinstance(value, bool):
        return str(value).lower()
    return repr(value).removesuffix(".0") if isinstance(value, float) else value.value


def _quote_character(character: str) -> str:
    if character in _QUOTED or character.isprintable():
        return _QUOTED.get(character, character)
    return "".join(f"\\u{ord(unit):04x}" for unit in code_units(character))


def is_truthy(value: Primitive) -> bool:
    return not isinstance(value, Special) and bool(value)


def _finite(number: float) -> Primitive:
    return float(number) if math.isfinite(number) else UNKNOWN


def _int32(number: float) -> int:
    return (int(number) + 2**31) % 2**32 - 2**31


def to_number(value: Primitive) -> float | None:
    if isinstance(value, str):
        number = parse_number(value) if re.fullmatch(r"0x[0-9a-fA-F]+|[0-9]+(\.[0-9]+)?", value) else UNKNOWN
        return number if isinstance(number, float) else None
    if isinstance(value, Special):
        return 0.0 if value is Special.NULL else None
    return float(value)


def to_string(value: Primitive) -> str | None:
    if isinstance(value, str):
        return value
    if isinstance(value, float):
        # Python and JavaScript choose the same digits, but go over to exponents at different sizes.
        return "0" if value == 0 else None if "e" in repr(value) else to_source(value)
    return None if value is UNKNOWN else "undefined" if value is Special.UNDEFINED else to_source(value)


def unary(sign: str, value: Primitive) -> Primitive:
    if value is UNKNOWN:
        return UNKNOWN
    if sign == "!":
        return not is_truthy(value)
    if sign == "void":
        return Special.UNDEFINED
    if sign == "typeof":
        return {str: "string", bool: "boolean", float: "number"}.get(
            type(value), "object" if value is Special.NULL else "undefined"
        )
    if (number := to_number(value)) is None:
        return UNKNOWN
    return {"-": -number, "+": number, "~": float(~_int32(number))}.get(sign, UNKNOWN)


def binary(sign: str, left: Primitive, right: Primitive) -> Primitive:
    if left is UNKNOWN or right is UNKNOWN:
        return UNKNOWN
    same_type = type(left) is type(right)
    if sign in ("===", "!==") or (sign in ("==", "!=") and same_type and not isinstance(left, Special)):
        return (same_type and left == right) == (sign[0] == "=")
    if sign == "+" and (isinstance(left, str) or isinstance(right, str)):
        before, after = to_string(left), to_string(right)
        return UNKNOWN if before is None or after is None else before + after
    if sign in _ORDER and isinstance(left, str) and isinstance(right, str):
        return bool(_ORDER[sign](left, right))
    first, second = to_number(left), to_number(right)
    if first is None or second is None or (sign in ("/", "%") and second == 0):
        return UNKNOWN
    if sign in _ORDER:
        return bool(_ORDER[sign](first, second))
    return _finite(_ARITHMETIC[sign](first, second)) if sign in _ARITHMETIC else UNKNOWN


def picks_left(sign: str, left: Primitive) -> bool:
    """Whether `&&`, `||` or `??` gives its left side."""
    return (
        left not in (Special.NULL, Special.UNDEFINED) if sign == "??" else is_truthy(left) == (sign == "||")
    )
