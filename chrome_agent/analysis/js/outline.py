"""A script at a glance: its functions, imports, endpoints, storage keys and bundled modules."""

import re
from collections.abc import Iterable, Iterator

from tree_sitter import Node

from chrome_agent.analysis.js.bundles import bundled_modules
from chrome_agent.analysis.js.constants import property_name
from chrome_agent.analysis.js.functions import all_functions, describe_function
from chrome_agent.analysis.js.literals import parse_string, readable
from chrome_agent.analysis.js.scopes import ScopeIndex, is_written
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

_URL_TAKERS = ("fetch", "WebSocket", "EventSource", "sendBeacon", "Request", "axios", "ajax")
_HTTP_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS")
_LOOKS_LIKE_URL = re.compile(r"(\$\{[^}]*\})?/[\w$]|(https?|wss?)://")
_URL_LITERAL = rb"""["'`](?:(?:https?|wss?)://(?!www\.w3\.org)[\w$]|/(?:api|graphql|rest|rpc|v\d+)\b)"""
_STORAGE_METHODS = {"getItem": "read", "setItem": "write", "removeItem": "remove"}
_MAX_HOPS = 6
_MAX_TEXT = 300


def outline(script: ScriptTree, limit: int | None) -> Json:
    """Functions are many, so only the `limit` largest are described; `counts` has the totals."""
    scopes = ScopeIndex(script)
    functions = all_functions(script)
    largest = sorted(functions, key=lambda node: node.start_byte - node.end_byte)[:limit]
    lists = {
        "modules": bundled_modules(scopes),
        "imports": _in_order(script, _imports(scopes)),
        "endpoints": _in_order(script, _endpoints(scopes)),
        "storage": _in_order(script, _storage(scopes)),
        "functions": [
            describe_function(script, each) for each in sorted(largest, key=lambda node: node.start_byte)
        ],
    }
    counts = {name: len(found) for name, found in lists.items()} | {"functions": len(functions)}
    return {"counts": counts} | {name: found for name, found in lists.items() if found}


def _in_order(script: ScriptTree, found: Iterable[tuple[Node, Json]]) -> list[Json]:
    return [
        {"at": script.place(node)} | {key: value for key, value in entry.items() if value is not None}
        for node, entry in sorted(found, key=lambda pair: pair[0].start_byte)
    ]


def _as_template(scopes: ScopeIndex, node: Node, hops: int = 0) -> str:
    """A string as far as it is written out, with ${…} for the rest. A variable stands for its initial value."""
    script, node = scopes.script, unwrap(node)
    if node.type == "string":
        return readable(parse_string(script.text(node)))[:_MAX_TEXT]
    if hops < _MAX_HOPS:
        parts = _joined_parts(script, node)
        if parts:
            return "".join(
                script.text(part)
                if part.type in ("string_fragment", "escape_sequence")
                else _as_template(scopes, part, hops + 1)
                for part in parts[:12]
            )[:_MAX_TEXT]
        binding = scopes.resolve(node) if node.type == "identifier" else None
        value = binding.initial_value if binding else None
        if value and value.type in ("string", "template_string", "binary_expression"):
            return _as_template(scopes, value, hops + 2)
    return f"${{{script.snippet(node, 40)}}}"


def _joined_parts(script: ScriptTree, node: Node) -> list[Node]:
    if node.type == "template_string":
        return [
            children(part)[0] if part.type == "template_substitution" else part for part in children(node)
        ]
    parts: list[Node] = []
    while True:
        callee = node.child_by_field_name("function")
        if node.type == "binary_expression" and child(node, "operator").type == "+":
            parts.append(child(node, "right"))
            node = child(node, "left")
        elif callee and callee.type in MEMBERS and property_name(script, callee) == "concat":
            parts += reversed(arguments(node))
            node = child(callee, "object")
        else:
            return [node, *reversed(parts)] if parts else []


def _as_expression(word: Node) -> Node:
    """`window.fetch` for its `fetch`."""
    return parent(word) if word.type == "property_identifier" else word


def _calls(script: ScriptTree, name: str) -> Iterator[tuple[Node, list[Node]]]:
    for word in script.words(name):
        if (call := call_of(_as_expression(word))) and (values := arguments(call)):
            yield call, values


def _imports(scopes: ScopeIndex) -> Iterator[tuple[Node, Json]]:
    script = scopes.script
    for node in script.nodes_at(rb"(?:im|ex)port(?=[\s(*{\"'])"):
        if source := node.child_by_field_name("source"):
            yield node, {"source": _as_template(scopes, source), "by": node.type.removesuffix("_statement")}
        elif node.type == "import" and (call := call_of(node)) and (values := arguments(call)):
            yield call, {"source": _as_template(scopes, values[0]), "by": "import()"}
    for name in ("require", "importScripts", "Worker", "SharedWorker"):
        for call, values in _calls(script, name):
            specifier = _as_template(scopes, values[0])
            if name != "require" or not specifier.startswith("${"):
                yield call, {"source": specifier, "by": name}


def _option(script: ScriptTree, values: list[Node], *names: str) -> Node | None:
    pairs = (
        pair for value in values if value.type == "object" for pair in children(value) if pair.type == "pair"
    )
    return next((child(pair, "value") for pair in pairs if property_name(script, pair) in names), None)


def _endpoints(scopes: ScopeIndex) -> Iterator[tuple[Node, Json]]:
    script = scopes.script
    requests: list[tuple[Node, Node, str | None, str]] = []
    for name in _URL_TAKERS:
        for call, values in _calls(script, name):
            method = _option(script, values, "method", "type")
            url = _option(script, values[:1], "url") or values[0]
            implied = (
                "POST"
                if name == "sendBeacon"
                else "GET"
                if name == "fetch" and len(values) == 1 and url.type != "identifier"
                else None
            )
            requests.append((call, url, _as_template(scopes, method) if method else implied, name))
    for call, values in _calls(script, "open"):
        if len(values) > 1 and (verb := _as_template(scopes, values[0]).upper()) in _HTTP_METHODS:
            requests.append((call, values[1], verb, "XMLHttpRequest"))
    # Maps have `get` and `delete` too, so these count only with something like a URL.
    for word in script.nodes_at(rb"""\.(?:get|post|put|patch|delete)\((?=["'`]|[\w$.]+ ?\+)"""):
        if word.type == "member_expression" and (found := call_of(word)):
            url = arguments(found)[0]
            if _LOOKS_LIKE_URL.match(_as_template(scopes, url)):
                requests.append(
                    (found, url, (property_name(script, word) or "").upper(), script.snippet(word, 40))
                )
    for call, url, verb_or_none, by in requests:
        yield call, {"method": verb_or_none, "url": _as_template(scopes, url), "by": by}
    starts = {url.start_byte for _, url, _, _ in requests}
    for node in script.nodes_at(_URL_LITERAL):
        if node.type in ("string", "template_string") and node.start_byte not in starts:
            yield node, {"url": _as_template(scopes, node), "by": "string"}


def _storage(scopes: ScopeIndex) -> Iterator[tuple[Node, Json]]:
    script = scopes.script
    for store in ("localStorage", "sessionStorage", "indexedDB", "caches", "cookieStore"):
        for word in script.words(store):
            owner = _as_expression(word)
            member = parent(owner)
            if member.type not in MEMBERS or child(member, "object") != owner:
                continue
            name, call = property_name(script, member), call_of(member)
            if call and (values := arguments(call)) and name != "key":
                use = _STORAGE_METHODS.get(name or "", name)
                yield call, {"store": store, "key": _as_template(scopes, values[0]), "use": use}
            elif not call and store.endswith("Storage") and name not in ("length", *_STORAGE_METHODS):
                key = name or _as_template(scopes, children(member)[-1])
                yield member, {"store": store, "key": key, "use": "write" if is_written(member) else "read"}
    for word in script.words("cookie"):
        member = parent(word)
        if member.type == "member_expression" and script.snippet(child(member, "object")).endswith(
            "document"
        ):
            value = parent(member).child_by_field_name("right") if is_written(member) else None
            cookie = _as_template(scopes, value).partition("=")[0] if value else None
            yield member, {"store": "cookie", "key": cookie, "use": "write" if value else "read"}
