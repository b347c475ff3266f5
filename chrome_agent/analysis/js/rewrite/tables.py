"""Inlines what is read from objects and arrays that never change: constants, and functions that only wrap an operator."""

import re
from bisect import bisect_right
from dataclasses import dataclass, field

from tree_sitter import Node

from chrome_agent.analysis.js.constants import LOGICAL_OPERATORS, ConstantEvaluator, property_name
from chrome_agent.analysis.js.literals import UNKNOWN
from chrome_agent.analysis.js.rewrite.edits import Part, ScriptEdits, joined
from chrome_agent.analysis.js.rewrite.folding import constant_source
from chrome_agent.analysis.js.rewrite.order import RunOrder
from chrome_agent.analysis.js.scopes import NameBinding, is_written
from chrome_agent.analysis.js.syntax import (
    BLOCKS,
    FUNCTIONS,
    MEMBERS,
    arguments,
    call_of,
    child,
    children,
    is_field,
    parameters,
    parent,
    returned_values,
    unwrap,
)

_GENERATED_NAME = re.compile(r"(a\d+)?_0x[0-9a-f]+")
_MAX_COPIED_STRING = 200


@dataclass
class _ConstantTable:
    entries: dict[str, Node]
    # Its declarator, the assignments that fill it straight after, and the declarators of its other names.
    setup: list[Node]
    # Each read, and the entry that it reads.
    reads: list[tuple[Node, Node]] = field(default_factory=list)


class TableInliner:
    def __init__(self, constants: ConstantEvaluator, order: RunOrder, edits: ScriptEdits) -> None:
        self._constants, self._order, self._edits = constants, order, edits
        self._scopes, self._script = constants.scopes, constants.script

    def run(self) -> None:
        for declarator in self._script.nodes_at(rb"=\s*[\[{]"):
            if declarator.type != "variable_declarator" or not (binding := self._local(declarator)):
                continue
            table = self._read_literal(declarator)
            if table is None:
                continue
            self._read_fills(table, binding)
            if self._find_reads(table, binding, table.setup[-1].end_byte):
                self._inline(table, binding)
            elif any(map(self._proxy, table.entries.values())):
                self._edits.leave(
                    declarator, "table of operators", "It may be changed, passed on or read too early."
                )

    def _local(self, declarator: Node) -> NameBinding | None:
        name, block = child(declarator, "name"), parent(parent(declarator))
        if (
            name.type != "identifier"
            or block.type not in BLOCKS
            or not (binding := self._scopes.resolve(name))
        ):
            return None
        # Another script could change a global, unless its name was generated.
        is_shared = binding.scope.type == "program" and not _GENERATED_NAME.fullmatch(binding.name)
        return binding if not is_shared and self._scopes.is_transparent(binding) else None

    def _read_literal(self, declarator: Node) -> _ConstantTable | None:
        literal = child(declarator, "value")
        items = children(literal)
        if literal.type == "array":
            has_holes = literal.child_count != 2 * len(items) + 1
            if has_holes or any(each.type == "spread_element" for each in items):
                return None
            return _ConstantTable({str(index): each for index, each in enumerate(items)}, [declarator])
        entries = {}
        for pair in items if literal.type == "object" else [literal]:
            key = property_name(self._script, pair) if pair.type == "pair" else None
            if key is None or key == "__proto__":
                return None
            entries[key] = child(pair, "value")
        return _ConstantTable(entries, [declarator])

    def _read_fills(self, table: _ConstantTable, binding: NameBinding) -> None:
        declarator = table.setup[0]
        steps = self._order.steps(parent(parent(declarator)))
        for index in range(
            bisect_right(steps, declarator.start_byte, key=lambda step: step.start_byte), len(steps)
        ):
            step = steps[index]
            target = step.child_by_field_name("left") if step.type == "assignment_expression" else None
            if not (
                target
                and target.type in MEMBERS
                and self._script.text(child(target, "object")) == binding.name
            ):
                return
            key = self._constants.key(target)
            if key is None or key == "__proto__" or child(declarator, "value").type != "object":
                return
            table.entries[key] = child(step, "right")
            table.setup.append(step)

    def _find_reads(self, table: _ConstantTable, binding: NameBinding, ready_at: int) -> bool:
        """False if some use could change the table, or read it before it is complete."""
        fills = {
            child(child(step, "left"), "object")
            for step in table.setup
            if step.type == "assignment_expression"
        }
        for use in self._scopes.references(binding):
            if use in fills:
                continue
            outer = parent(use)
            is_alias = outer.type == "variable_declarator"
            if not is_alias and (
                outer.type not in MEMBERS or child(outer, "object") != use or is_written(outer)
            ):
                return False
            if not self._order.runs_before(binding.declaration, use, ready_at):
                return False
            if is_alias:
                table.setup.append(outer)
                if not ((alias := self._local(outer)) and self._find_reads(table, alias, outer.end_byte)):
                    return False
                continue
            entry = table.entries.get(self._constants.key(outer) or "\0")
            if entry is None or (call_of(outer) and not self._ignores_this(entry)):
                return False
            table.reads.append((outer, entry))
        return True

    def _ignores_this(self, entry: Node) -> bool:
        return entry.type in FUNCTIONS and self._script.data.find(b"this", *entry.byte_range) < 0

    def _inline(self, table: _ConstantTable, binding: NameBinding) -> None:
        edits, is_generated = self._edits, _GENERATED_NAME.fullmatch(binding.name)
        values = [children(step)[-1] for step in table.setup]
        if (
            not table.reads
            and all(each.type == "identifier" or self._order.is_inert(each) for each in values[1:])
            and self._order.is_inert(values[0])
            and all(map(self._order.is_inert, table.entries.values()))
        ):
            for step in table.setup:
                edits.remove(step)
            edits.counts["helpers removed"] += 1
        for member, entry in table.reads:
            value = self._constants.value(entry)
            if value is not UNKNOWN:
                if is_generated or not isinstance(value, str) or len(value) <= _MAX_COPIED_STRING:
                    edits.replace(member, "table reads inlined", constant_source(value, member))
            elif (
                is_field(member, "call_expression", "function")
                and (call := call_of(member))
                and (sign := self._proxy(entry))
            ):
                if parts := self._expand(call, sign, len(parameters(entry))):
                    edits.replace(call, "table reads inlined", "(", *parts, ")")
                elif is_generated:
                    edits.leave(
                        call, "wrapped operator", "Without the wrapper, an argument might not be evaluated."
                    )

    def _proxy(self, function: Node) -> str | None:
        """The operator of `function (a, b) { return a + b }`, or `()` for `function (f, a) { return f(a) }`."""
        if function.type != "function_expression" or function.children[0].type != "function":
            return None
        names = [self._script.text(each) for each in parameters(function) if each.type == "identifier"]
        body = children(child(function, "body"))
        if [each.type for each in body] != ["return_statement"] or len(set(names)) != len(
            parameters(function)
        ):
            return None
        result = next(map(unwrap, returned_values(function)), function)
        if result.type == "binary_expression":
            sign, operands = child(result, "operator").type, children(result)
        elif (
            result.type == "call_expression"
            and result.child_count == 2
            and child(result, "arguments").type == "arguments"
        ):
            sign, operands = "()", [child(result, "function"), *arguments(result)]
        else:
            return None
        return sign if [self._script.text(unwrap(each)) for each in operands] == names else None

    def _expand(self, call: Node, sign: str, count: int) -> list[Part] | None:
        values = arguments(call)
        if len(values) != count or any(each.type == "spread_element" for each in values):
            return None
        if sign == "()":
            # Through the wrapper, a method had no `this` and `eval` was indirect.
            callee = unwrap(values[0])
            is_plain = callee.type == "identifier" and self._script.text(callee) != "eval"
            return ["(" if is_plain else "(0,", values[0], ")(", *joined(values[1:], ","), ")"]
        right = unwrap(values[1])
        is_declared = right.type == "identifier" and self._scopes.resolve(right) is not None
        if sign in LOGICAL_OPERATORS and not (is_declared or self._order.is_inert(right)):
            return None
        return ["(", values[0], f") {sign} (", values[1], ")"]
