"""Signs of obfuscation, of well-known cryptography and of risky sinks. Each is a place to read, not a finding."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from chrome_agent.analysis.js.constants import property_name
from chrome_agent.analysis.js.literals import parse_number
from chrome_agent.analysis.js.scopes import is_written
from chrome_agent.analysis.js.syntax import (
    MEMBERS,
    ScriptTree,
    arguments,
    call_of,
    child,
    children,
    parent,
    unwrap,
)
from chrome_agent.types import Json

# A sign's name, a pattern in the text, and the types of node that it may start in.
_OBFUSCATION = (
    ("flattened control flow", rb"switch\s*\(\s*[\w$]+\[[\w$]+\+\+\]\s*\)", "switch_statement"),
    (
        "rotated string array",
        rb"""push['"]?\]?\([\w$]+(?:\.shift|\[['"]shift['"]\])\(\)\)""",
        "string_fragment property_identifier",
    ),
    (
        "encoded strings",
        rb"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789\+/=",
        "string_fragment",
    ),
    ("escaped text", rb"""['"](?:\\x[2-7][0-9a-fA-F]){8}""", "string"),
    ("packed code", rb"eval\(function\(p,a,c,k,e,[dr]\)", "identifier"),
    ("JSFuck", rb"\(!\[\]\+\[\]\)\[", "parenthesized_expression"),
    ("checks its own source", rb"\(\(\(\.\+\)\+\)\+\)", "string_fragment"),
    ("debugger statement", rb"debugger\b", "debugger_statement"),
)
_CRYPTO_CONSTANTS = {
    0xD76AA478: "MD5",
    0x5A827999: "SHA-1, MD4 or RIPEMD",
    0xCA62C1D6: "SHA-1",
    0x428A2F98: "SHA-2",
    0x6A09E667: "SHA-2 or BLAKE",
    0xC66363A5: "AES",
    0xEDB88320: "CRC-32",
    0x77073096: "CRC-32",
    0x9E3779B9: "TEA or a golden-ratio hash",
    0x61707865: "ChaCha or Salsa20",
    0x243F6A88: "Blowfish",
    0xCC9E2D51: "MurmurHash3",
    0x811C9DC5: "FNV",
    0x7380166F: "SM3",
}
_CRYPTO = (
    ("AES", rb"\[\s*(?:99,\s*124,\s*119,\s*123|0x63,\s*0x7[cC],\s*0x77,\s*0x7[bB])\b", "array"),
    ("ChaCha or Salsa20", rb"expand 32-byte k", "string_fragment"),
    ("RC4", rb"\]\s*\)\s*%\s*(?:256|0x100)\s*\]", "subscript_expression"),
    (
        "Web Crypto",
        rb"subtle\.(?:digest|encrypt|decrypt|sign|verify|derive|importKey|generateKey)",
        "property_identifier identifier",
    ),
    ("CryptoJS", rb"CryptoJS\.[A-Z]", "identifier property_identifier"),
    ("embedded key", rb"-----BEGIN [A-Z ]*KEY-----", "string_fragment"),
)
_CALLED_SINKS = ("eval", "Function", "insertAdjacentHTML", "createContextualFragment", "setHTMLUnsafe")
_ASSIGNED_SINKS = ("innerHTML", "outerHTML", "srcdoc")
_MIN_GENERATED_NAMES = 10
_MIN_ARRAY_STRINGS = 10


def find_signs(script: ScriptTree) -> Json:
    groups = {"obfuscation": _obfuscation(script), "crypto": _crypto(script), "sinks": _sinks(script)}
    return {
        group: [
            {"at": script.place(node), "sign": sign, "code": script.snippet(node, 80)}
            for sign, node in sorted(found, key=lambda pair: pair[1].start_byte)
        ]
        for group, found in groups.items()
    }


def _matches(script: ScriptTree, table: tuple[tuple[str, bytes, str], ...]) -> Iterator[tuple[str, Node]]:
    for sign, pattern, types in table:
        for node in script.nodes_at(pattern):
            if node.type in types.split():
                yield sign, parent(node) if node.type.endswith(("identifier", "fragment")) else node


def _obfuscation(script: ScriptTree) -> Iterator[tuple[str, Node]]:
    yield from _matches(script, _OBFUSCATION)
    generated = re.compile(rb"_0x[0-9a-f]{4,}")
    if (count := len(set(generated.findall(script.data)))) >= _MIN_GENERATED_NAMES:
        yield f"{count} generated names", next(script.nodes_at(generated.pattern))
    for name in script.nodes_at(rb"""_0x[0-9a-f]+\s*=\s*\[\s*['"]"""):
        array = parent(name).child_by_field_name("value")
        if array and sum(each.type == "string" for each in children(array)) >= _MIN_ARRAY_STRINGS:
            yield "string array", array


def _crypto(script: ScriptTree) -> Iterator[tuple[str, Node]]:
    yield from _matches(script, _CRYPTO)
    # Minifiers write these in decimal, and some libraries as negative 32-bit numbers.
    names = _CRYPTO_CONSTANTS | {
        2**32 - number: name for number, name in _CRYPTO_CONSTANTS.items() if number >= 2**31
    }
    for match in re.finditer(rb"0[xX][0-9a-fA-F]{8}\b|[1-9]\d{8,9}\b", script.data):
        number = parse_number(match[0].decode())
        if (
            isinstance(number, float)
            and int(number) in names
            and (node := script.node_at(match.start())).type == "number"
        ):
            yield names[int(number)], node


def _is_written_out(node: Node) -> bool:
    node = unwrap(node)
    return node.type == "string" or (
        node.type == "template_string"
        and all(each.type != "template_substitution" for each in children(node))
    )


def _uses(script: ScriptTree, name: str) -> Iterator[Node]:
    """`name`, `a.name` and `a["name"]`."""
    yield from (parent(word) if word.type == "property_identifier" else word for word in script.words(name))
    quoted = script.nodes_at(rb"""%s['"]\]""" % name.encode())
    yield from (member for node in quoted if property_name(script, member := parent(parent(node))) == name)


def _owner(script: ScriptTree, use: Node) -> str:
    return script.snippet(child(use, "object")) if use.type in MEMBERS else ""


def _sinks(script: ScriptTree) -> Iterator[tuple[str, Node]]:
    """Those that get something other than a literal."""
    for name in (
        *_CALLED_SINKS,
        "write",
        "writeln",
        "assign",
        "replace",
        "setTimeout",
        "setInterval",
        "postMessage",
    ):
        for use in (
            _uses(script, name) if name != "replace" else map(parent, script.nodes_at(rb"location\.replace"))
        ):
            use = parent(use) if name == "replace" and property_name(script, use) == "location" else use
            if (
                (call := call_of(use))
                and (values := arguments(call))
                and (sign := _called_sink(script, name, use, values))
            ):
                yield sign, call
    for name in (*_ASSIGNED_SINKS, "href", "location"):
        for use in _uses(script, name):
            value = parent(use).child_by_field_name("right") if is_written(use) else None
            if not value or _is_written_out(value):
                continue
            if name in _ASSIGNED_SINKS:
                yield name, parent(use)
            elif re.search(
                r"location$" if name == "href" else r"^(window|document|top|self)$", _owner(script, use)
            ):
                yield "navigation", parent(use)
    for word in script.words("dangerouslySetInnerHTML"):
        if parent(word).type in ("pair", "jsx_attribute"):
            yield "dangerouslySetInnerHTML", parent(word)


def _called_sink(script: ScriptTree, name: str, use: Node, values: list[Node]) -> str | None:
    if name == "postMessage":
        return (
            "postMessage to any origin" if len(values) > 1 and script.text(values[1])[1:-1] == "*" else None
        )
    if all(map(_is_written_out, values)):
        return None
    if name in ("setTimeout", "setInterval"):
        return f"{name} with text" if values[0].type in ("binary_expression", "template_string") else None
    if name in ("write", "writeln"):
        return "document.write" if _owner(script, use).endswith("document") else None
    if name in ("assign", "replace"):
        return "navigation" if _owner(script, use).endswith("location") else None
    return name
