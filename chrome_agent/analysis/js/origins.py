"""Where a value can come from: back through assignments, arguments and returns, whatever order they run in."""

from collections.abc import Iterator

from tree_sitter import Node

from chrome_agent.analysis.js.constants import property_name
from chrome_agent.analysis.js.functions import member_value, only_match
from chrome_agent.analysis.js.scopes import IDENTIFIERS, NameBinding, ScopeIndex, is_written
from chrome_agent.analysis.js.syntax import (
    FUNCTIONS,
    MEMBERS,
    ScriptTree,
    arguments,
    call_of,
    child,
    children,
    contains,
    parameters,
    parent,
    returned_values,
    unwrap,
    with_parentheses,
)
from chrome_agent.types import Json

_MAX_DEPTH = 24
_MAX_STEPS = 2000
_LITERALS = ("string", "number", "true", "false", "null", "undefined", "regex")
_ASSIGNMENTS = {
    "variable_declarator": "value",
    "assignment_expression": "right",
    "augmented_assignment_expression": "right",
    "for_in_statement": "right",
}
# How a value gets to the one before it, and its expression.
_Source = tuple[str, Node]


def trace_origin(script: ScriptTree, target: str) -> Json:
    """`target` is a variable's name, or the place of an expression."""
    tracer = _OriginTracer(ScopeIndex(script))
    tracer.visit("start", _start(tracer.scopes, target), 0)
    ends = [step for step in tracer.steps if step.get("end") in ("literal", "global", "import", "unknown")]
    return {
        "sources": list(dict.fromkeys(f"{step['end']} {step['code']}" for step in ends)),
        "steps": tracer.steps,
    }


def _start(scopes: ScopeIndex, target: str) -> Node:
    script = scopes.script
    if (offset := script.offset_of(target)) is not None:
        node = script.node_at(offset)
        return parent(node) if node.type in ("property_identifier", "string_fragment") else node
    first_uses: dict[NameBinding | None, Node] = {}
    for node in script.words(target):
        if node.type in IDENTIFIERS:
            first_uses.setdefault(scopes.resolve(node), node)
    return only_match(script, list(first_uses.values()), "variable", target)


class _OriginTracer:
    def __init__(self, scopes: ScopeIndex) -> None:
        self.scopes = scopes
        self.script = scopes.script
        self.steps: list[Json] = []
        self._seen: set[NameBinding | int] = set()

    def visit(self, how: str, node: Node, depth: int) -> None:
        node = unwrap(node)
        step: Json = {
            "depth": depth,
            "at": self.script.place(node),
            "how": how,
            "code": self.script.snippet(node),
        }
        self.steps.append(step)
        binding = self.scopes.resolve(node) if node.type in IDENTIFIERS else None
        if end := self._end(node, binding):
            step["end"] = end
            return
        self._seen.add(binding or node.id)
        sources = list(self._variable_sources(binding) if binding else self._expression_sources(node))
        if not sources:
            step["end"] = "literal" if node.type in ("template_string", "array", "object") else "unknown"
        for source in sources:
            if depth >= _MAX_DEPTH or len(self.steps) >= _MAX_STEPS:
                step["end"] = "not followed further"
                return
            self.visit(*source, depth + 1)

    def _end(self, node: Node, binding: NameBinding | None) -> str | None:
        if node.type in _LITERALS or node.type in FUNCTIONS:
            return "literal"
        if (binding or node.id) in self._seen:
            return "shown above"
        if binding and "import" in binding.declaration.type:
            return "import"
        return "global" if self._is_global(node) else None

    def _is_global(self, node: Node) -> bool:
        while node.type in MEMBERS:
            node = unwrap(child(node, "object"))
        return node.type in IDENTIFIERS and self.scopes.resolve(node) is None

    def _variable_sources(self, binding: NameBinding) -> Iterator[_Source]:
        for name in (*binding.declarations, *filter(is_written, self.scopes.references(binding))):
            for outer in self.script.ancestors(name):
                if outer.type in ("assignment_pattern", "object_assignment_pattern"):
                    yield "default", child(outer, "right")
                elif outer.type in FUNCTIONS:
                    yield from (
                        [("declared", outer)]
                        if outer.child_by_field_name("name") == name
                        else self._arguments(outer, name)
                    )
                    break
                elif outer.type in _ASSIGNMENTS:
                    if value := outer.child_by_field_name(_ASSIGNMENTS[outer.type]):
                        is_whole = parent(name) == outer and outer.type != "for_in_statement"
                        yield "assigned" if is_whole else "taken from", value
                    break
                elif not outer.type.endswith(("pattern", "parameters", "parenthesized_expression")):
                    break

    def _arguments(self, function: Node, name: Node) -> Iterator[_Source]:
        index = next(index for index, each in enumerate(parameters(function)) if contains(each, name))
        is_rest = parameters(function)[index].type == "rest_pattern"
        for use in self._uses(function):
            if call := call_of(use):
                yield from (
                    ("passed", each) for each in arguments(call)[index : None if is_rest else index + 1]
                )
            elif (listed := parent(use)).type == "arguments" and (
                callee := parent(listed).child_by_field_name("function")
            ):
                yield "callback of", callee

    def _uses(self, function: Node) -> Iterator[Node]:
        yield (wrapped := with_parentheses(function))
        holder = parent(wrapped)
        for owner in (function, holder):
            name = (
                owner.child_by_field_name("name")
                if owner == function or owner.type == "variable_declarator"
                else None
            )
            if name and name.type == "identifier" and (binding := self.scopes.resolve(name)):
                yield from self.scopes.references(binding)
        if (function.type == "method_definition" or holder.type == "pair") and (
            method := property_name(self.script, holder if holder.type == "pair" else function)
        ):
            members = (parent(word) for word in self.script.words(method))
            yield from (
                each
                for each in members
                if each.type in MEMBERS and member_value(self.scopes, each) == function
            )

    def _expression_sources(self, node: Node) -> Iterator[_Source]:
        if node.type in MEMBERS:
            yield from self._property_sources(node)
        elif node.type in ("call_expression", "new_expression"):
            callee = unwrap(children(node)[0])
            if node.type == "call_expression" and (function := self._function_of(callee)):
                yield from (("returned", each) for each in returned_values(function))
                return
            is_method = callee.type in MEMBERS and not self._is_global(callee)
            yield ("method of", child(callee, "object")) if is_method else ("result of", callee)
            yield from (("argument", each) for each in arguments(node))
        elif node.type == "ternary_expression":
            yield from (("either", child(node, field)) for field in ("consequence", "alternative"))
        elif node.type in ("sequence_expression", "assignment_expression"):
            yield "value", children(node)[-1]
        else:
            for part in children(node):
                if part.type in ("pair", "template_substitution", "spread_element"):
                    yield "part", children(part)[-1]
                elif part.type not in ("string_fragment", "escape_sequence"):
                    yield "part", part

    def _function_of(self, callee: Node) -> Node | None:
        binding = self.scopes.resolve(callee) if callee.type == "identifier" else None
        value = (
            binding.initial_value
            if binding
            else member_value(self.scopes, callee)
            if callee.type in MEMBERS
            else callee
        )
        return unwrap(value) if value and unwrap(value).type in FUNCTIONS else None

    def _property_sources(self, member: Node) -> Iterator[_Source]:
        owner, name = unwrap(child(member, "object")), property_name(self.script, member)
        found = [("property", value)] if (value := member_value(self.scopes, member)) else []
        binding = self.scopes.resolve(owner) if owner.type == "identifier" else None
        others = [parent(each) for each in self.scopes.references(binding)] if binding else []
        if owner.type == "this" and name:
            holder = next(
                (each for each in self.script.ancestors(owner) if each.type in ("class_body", "object")), None
            )
            members = (parent(word) for word in self.script.words(name, holder))
            others = [
                each for each in members if each.type in MEMBERS and child(each, "object").type == "this"
            ]
        for other in others:
            is_same = other.type in MEMBERS and property_name(self.script, other) == name
            if is_same and is_written(other) and (assigned := parent(other).child_by_field_name("right")):
                found.append(("assigned", assigned))
        yield from found or [("property of", owner)]
