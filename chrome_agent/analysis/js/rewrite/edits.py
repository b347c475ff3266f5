"""The changes of one pass over a script. They may nest: a change can reuse a node that has changes of its own."""

import re
from bisect import bisect_left
from collections import Counter

from tree_sitter import Node

from chrome_agent.analysis.js.syntax import BLOCKS, ScriptTree, children, parent, with_parentheses
from chrome_agent.analysis.limits import MAX_BYTES
from chrome_agent.errors import Failure
from chrome_agent.types import Json

STATEMENT_LISTS = BLOCKS | {"switch_case", "switch_default"}
Part = str | Node
# Two pieces of code that would read as one token if they touched.
_WOULD_JOIN = re.compile(rb"[\w$\x80-\xff]{2}|\+\+|--|//|/\*|<!")


def joined(nodes: list[Node], separator: str) -> list[Part]:
    parts: list[Part] = []
    for node in nodes:
        parts += (separator, node)
    return parts[1:]


class ScriptEdits:
    def __init__(self, script: ScriptTree) -> None:
        self.script = script
        self.counts: Counter[str] = Counter()
        # What was recognised but not changed, and why.
        self.left: list[Json] = []
        self._parts: dict[tuple[int, int], list[Part]] = {}
        self._removed: dict[Node, set[Node]] = {}

    def __bool__(self) -> bool:
        return bool(self._parts or self._removed)

    def replace(self, node: Node, kind: str | None, *parts: Part) -> None:
        """The first change to a node wins. `kind` is what it is counted as."""
        if node.byte_range not in self._parts:
            self._parts[node.byte_range] = list(parts)
            self.counts.update([kind] if kind else [])

    def leave(self, node: Node, what: str, why: str) -> None:
        self.left.append({"what": what, "why": why, "node": node})

    def remove(self, node: Node) -> None:
        """Remove a statement, a declarator, or an expression whose value is not used."""
        node = with_parentheses(node)
        outer = parent(node)
        if node.type == "variable_declarator" or outer.type == "sequence_expression":
            self._removed.setdefault(outer, set()).add(node)
        elif outer.type == "expression_statement":
            self.remove(outer)
        else:
            following = node.next_named_sibling
            # A string that became a function's first statement would be a directive.
            is_needed = outer.type not in STATEMENT_LISTS or (
                following and self.script.data[following.start_byte] in b"'\""
            )
            self.replace(node, None, ";" if is_needed else "")

    def apply(self) -> bytes:
        for holder, removed in list(self._removed.items()):
            kept = [each for each in children(holder) if each not in removed]
            if not kept and parent(with_parentheses(holder)).type == "sequence_expression":
                self.replace(holder, None, "0")
            elif not kept:
                self.remove(holder)
            elif holder.type == "sequence_expression":
                self.replace(holder, None, "(", *joined(kept, ","), ")")
            else:
                self.replace(holder, None, f"{holder.children[0].type} ", *joined(kept, ","), ";")
        output = bytearray()
        self._render(
            output, sorted(self._parts, key=lambda span: (span[0], -span[1])), 0, len(self.script.data)
        )
        return bytes(output)

    def _render(
        self, output: bytearray, spans: list[tuple[int, int]], start: int, end: int, active: object = None
    ) -> None:
        position = start
        index = bisect_left(spans, (start, -end), key=lambda span: (span[0], -span[1]))
        index += index < len(spans) and spans[index] == active
        while index < len(spans) and spans[index][0] < end:
            span = spans[index]
            _append(output, self.script.data[position : span[0]])
            for part in self._parts[span]:
                if isinstance(part, str):
                    _append(output, part.encode())
                else:
                    self._render(output, spans, *part.byte_range, span)
            position = span[1]
            index = bisect_left(spans, position, index + 1, key=lambda each: each[0])
        _append(output, self.script.data[position:end])


def _append(output: bytearray, code: bytes) -> None:
    if _WOULD_JOIN.match(output[-1:] + code[:1]):
        output += b" "
    output += code
    if len(output) > 2 * MAX_BYTES:
        raise Failure("too_large", "The rewritten script is over 128 MiB.", "Rewrite a part of it.")
