"""The modules that webpack, esbuild and browserify put into a bundle."""

import re
from collections.abc import Iterator
from itertools import pairwise

from tree_sitter import Node

from chrome_agent.analysis.js.constants import property_name
from chrome_agent.analysis.js.scopes import ScopeIndex
from chrome_agent.analysis.js.syntax import (
    FUNCTIONS,
    MEMBERS,
    ScriptTree,
    arguments,
    call_of,
    child,
    children,
    parameters,
    parent,
    unwrap,
)
from chrome_agent.types import Json

# The second argument of the call that runs a module: table[id](module, module.exports, require).
_RUNS_MODULE = rb"\.exports\s*,\s*[\w$]+\s*(?:\)|,\s*[\w$]+\.exports\s*,)"
_ESBUILD_HELPER = rb"exports: ?\{\} ?\}\)\.exports"
_ESBUILD_COMMENT = rb"// [^\s:]+\.(?:[cm]?[jt]sx?|json|css)\r?\n"
# A module's bundler, id, start and end.
_Module = tuple[str, str, int, int]


def bundled_modules(scopes: ScopeIndex) -> list[Json]:
    script = scopes.script
    found = {
        *_webpack(scopes),
        *_browserify(script),
        *(list(_esbuild_comments(script)) or _esbuild_wrappers(scopes)),
    }
    return [
        {"at": script.place_of(start), "id": name, "bundler": bundler, "size": end - start}
        for bundler, name, start, end in sorted(found, key=lambda module: module[2])
    ]


def _webpack(scopes: ScopeIndex) -> Iterator[_Module]:
    script, tables = scopes.script, []
    for member in script.nodes_at(_RUNS_MODULE):
        callee = parent(parent(member)).child_by_field_name("function")
        if callee and callee.type == "member_expression" and property_name(script, callee) == "call":
            callee = child(callee, "object")
        if (
            callee
            and callee.type == "subscript_expression"
            and (name := child(callee, "object")).type == "identifier"
        ):
            tables.append(_value_of(scopes, name))
    # A chunk that is loaded later: (self.webpackChunkapp = …).push([[ids], modules]).
    for node in script.nodes_at(rb"webpack(?:Chunk|Jsonp)"):
        call = next((each for each in script.ancestors(node)[:8] if each.type == "call_expression"), None)
        if call and child(call, "function").type in MEMBERS:
            tables += [
                entry
                for value in arguments(call)[:1]
                if value.type == "array"
                for entry in children(value)[1:2]
            ]
    for table in filter(None, tables):
        for module_id, function in _entries(script, unwrap(table)):
            if unwrap(function).type in FUNCTIONS:
                yield "webpack", module_id, function.start_byte, function.end_byte


def _value_of(scopes: ScopeIndex, name: Node) -> Node | None:
    """A variable's initial value or, as in webpack 4, the argument of the function that is called on the spot."""
    binding = scopes.resolve(name)
    if binding and binding.scope.type in FUNCTIONS and (call := call_of(binding.scope)):
        return dict(zip(parameters(binding.scope), arguments(call), strict=False)).get(
            binding.declarations[0]
        )
    return binding.initial_value if binding else None


def _entries(script: ScriptTree, table: Node) -> Iterator[tuple[str, Node]]:
    index = 0
    for entry in table.children:
        index += entry.type == ","
        if table.type == "array":
            yield str(index), entry
        elif entry.type in ("pair", "method_definition"):
            yield property_name(script, entry) or "?", entry.child_by_field_name("value") or entry


def _browserify(script: ScriptTree) -> Iterator[_Module]:
    for pair in script.nodes_at(rb":\[function\([\w$]+,[\w$]+,[\w$]+\)"):
        if pair.type == "pair" and [each.type for each in children(child(pair, "value"))] == [
            "function_expression",
            "object",
        ]:
            yield "browserify", property_name(script, pair) or "?", pair.start_byte, pair.end_byte


def _esbuild_comments(script: ScriptTree) -> Iterator[_Module]:
    """Unless it minifies, esbuild puts each file's path in a comment before its code."""
    comments = [node for node in script.nodes_at(_ESBUILD_COMMENT) if node.type == "comment"]
    if len(comments) < 2 or len({parent(each).id for each in comments}) > 1:
        return
    for comment, following in pairwise([*comments, None]):
        assert comment
        end = following.start_byte if following else parent(comment).end_byte
        yield "esbuild", script.text(comment)[3:].strip(), comment.start_byte, end


def _esbuild_wrappers(scopes: ScopeIndex) -> Iterator[_Module]:
    """Minified, only CommonJS modules keep a boundary: each is passed to one helper, and named by a variable."""
    script = scopes.script
    for node in script.nodes_at(_ESBUILD_HELPER):
        helper = next((each for each in script.ancestors(node) if each.type == "variable_declarator"), None)
        if not (helper and (binding := scopes.resolve(name := child(helper, "name")))):
            continue
        for use in script.nodes_at(re.escape(script.text(name).encode()) + rb"\(", binding.scope):
            call = call_of(use) if use.type == "identifier" and script.text(use) == binding.name else None
            if (
                call
                and (variable := parent(call).child_by_field_name("name"))
                and scopes.resolve(use) is binding
            ):
                yield "esbuild", script.text(variable), call.start_byte, call.end_byte
