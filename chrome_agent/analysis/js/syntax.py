"""A parsed script, and small helpers for its tree-sitter nodes."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache, cached_property
from itertools import accumulate

import tree_sitter_javascript
from tree_sitter import Language, Node, Parser, Query, QueryCursor

from chrome_agent.analysis.limits import MAX_SCRIPT_DEPTH, malformed, too_deep
from chrome_agent.errors import Failure
from chrome_agent.store import text

_LANGUAGE = Language(tree_sitter_javascript.language())
FUNCTION_DECLARATIONS = frozenset({"function_declaration", "generator_function_declaration"})
FUNCTIONS = FUNCTION_DECLARATIONS | {
    "function_expression",
    "generator_function",
    "arrow_function",
    "method_definition",
}
CLASSES = frozenset({"class", "class_declaration"})
MEMBERS = frozenset({"member_expression", "subscript_expression"})
DECLARATIONS = frozenset({"variable_declaration", "lexical_declaration"})
BLOCKS = frozenset({"program", "statement_block"})
_NOT_BRACKETS = bytes(set(range(256)) - set(b"([{)]}"))
_BRACKET_STEPS = bytes.maketrans(b"([{)]}", b"\x01\x01\x01\xff\xff\xff")
_COLUMN_STRIDE = 1 << 14


def source_bytes(data: bytes) -> bytes:
    """A script as UTF-8, if it is text and within the limit on nesting."""
    try:
        data = text.decode(data).encode()
    except UnicodeError as error:
        raise malformed("JavaScript", getattr(error, "start", 0), "UTF-8 or UTF-16 text") from None
    # Counting brackets, those in strings too, refuses in a fraction of the time that parsing would take.
    steps = memoryview(data.translate(_BRACKET_STEPS, _NOT_BRACKETS)).cast("b")
    if any(map(MAX_SCRIPT_DEPTH.__lt__, accumulate(steps))):
        raise too_deep("The script", MAX_SCRIPT_DEPTH)
    return data


class SourceText:
    """Converts between byte offsets and places. A place is LINE:COLUMN, in characters from 1."""

    def __init__(self, data: bytes) -> None:
        self.data = data

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer(b"\n" if b"\n" in self.data else b"\r", self.data))]

    @cached_property
    def _characters_by_stride(self) -> list[int]:
        """Lets a column in a line of megabytes be found without decoding the line."""
        starts = range(0, len(self.data), _COLUMN_STRIDE)
        return [
            0,
            *accumulate(_count_characters(self.data[start : start + _COLUMN_STRIDE]) for start in starts),
        ]

    @cached_property
    def _is_ascii(self) -> bool:
        return self.data.isascii()

    def _characters_before(self, offset: int) -> int:
        if self._is_ascii:
            return offset
        stride, rest = divmod(offset, _COLUMN_STRIDE)
        return self._characters_by_stride[stride] + _count_characters(self.data[offset - rest : offset])

    def place_of(self, offset: int) -> str:
        line = bisect_right(self._line_starts, offset)
        return f"{line}:{self._characters_before(offset) - self._characters_before(self._line_starts[line - 1]) + 1}"

    def offset_of(self, place: str) -> int | None:
        """None if `place` is not written as one."""
        if not (match := re.fullmatch(r"([1-9]\d{0,9}):([1-9]\d{0,9})", place)):
            return None
        line, column = int(match[1]), int(match[2])
        start = self._line_starts[line - 1] if line <= len(self._line_starts) else len(self.data)
        characters = self.data[start:].partition(b"\n")[0].decode()
        if column > len(characters):
            raise Failure(
                "not_found", f"The script has no place {place}.", "Give LINE:COLUMN as the outline does."
            )
        return start + len(characters[: column - 1].encode())


def _count_characters(utf8: bytes) -> int:
    return len(utf8.translate(None, bytes(range(0x80, 0xC0))))


class ScriptTree(SourceText):
    def __init__(self, data: bytes) -> None:
        super().__init__(data)
        self.root = Parser(_LANGUAGE).parse(data).root_node

    def text(self, node: Node) -> str:
        return self.data[node.start_byte : node.end_byte].decode(errors="replace")

    def snippet(self, node: Node, limit: int = 120) -> str:
        """The node's start, on one line."""
        end = min(node.end_byte, node.start_byte + limit)
        return " ".join(self.data[node.start_byte : end].decode(errors="ignore").split()) + "…" * (
            end < node.end_byte
        )

    def place(self, node: Node) -> str:
        return self.place_of(node.start_byte)

    def node_at(self, offset: int) -> Node:
        return self.root.named_descendant_for_byte_range(offset, offset + 1) or self.root

    def nodes_at(self, pattern: bytes, within: Node | None = None) -> Iterator[Node]:
        """The smallest node at each match. Searching the text is many times faster than walking a bundle's tree."""
        scope = within or self.root
        for match in re.compile(pattern).finditer(self.data, scope.start_byte, scope.end_byte):
            yield self.node_at(match.start())

    def words(self, name: str, within: Node | None = None) -> Iterator[Node]:
        """Identifiers and property names that are spelled `name`."""
        word = name.encode()
        for node in self.nodes_at(re.escape(word) + rb"(?![\w$])(?<![\w$].{%d})" % len(word), within):
            if "identifier" in node.type and node.end_byte - node.start_byte == len(word):
                yield node

    def ancestors(self, node: Node) -> list[Node]:
        """From the node's parent outwards. Asking each for its `parent` would start from the root every time."""
        path, current = [], self.root
        while current != node:
            path.append(current)
            current = current.child_with_descendant(node) or node
        return path[::-1]

    def syntax_error(self) -> Failure | None:
        node = self.root
        if not node.has_error:
            return None
        while inner := next((child for child in node.children if child.has_error or child.is_missing), None):
            node = inner
        expected = f"`{node.type}`" if node.is_missing else f"other syntax than `{self.snippet(node, 30)}`"
        return malformed(
            "JavaScript",
            node.start_byte,
            f"{expected} (at {self.place(node)})",
            "Give a whole script. TypeScript must be compiled first, and a page's script taken out of its HTML.",
        )


@cache
def _query(types: str) -> Query:
    return Query(_LANGUAGE, f"[{' '.join(f'({name})' for name in types.split())}] @node")


def descendants(node: Node, types: str) -> list[Node]:
    """The nodes of the space-separated `types`, in source order and outermost first."""
    found = QueryCursor(_query(types)).captures(node).get("node", [])
    return sorted(found, key=lambda each: (each.start_byte, -each.end_byte))


def children(node: Node) -> list[Node]:
    return [child for child in node.named_children if not child.is_extra]


def child(node: Node, field: str) -> Node:
    """A field that the grammar requires. Only a script with syntax errors lacks one."""
    found = node.child_by_field_name(field)
    if found is None:
        raise malformed("JavaScript", node.end_byte, f"the {field} of a {node.type.replace('_', ' ')}")
    return found


def parent(node: Node) -> Node:
    return node.parent or node


def unwrap(node: Node) -> Node:
    while node.type == "parenthesized_expression" and len(inner := children(node)) == 1:
        node = inner[0]
    return node


def with_parentheses(node: Node) -> Node:
    while (outer := parent(node)).type == "parenthesized_expression":
        node = outer
    return node


def is_field(node: Node, parent_type: str, field: str) -> bool:
    """Whether the node, with any parentheses around it, is that field of such a parent."""
    node = with_parentheses(node)
    return (outer := parent(node)).type == parent_type and outer.child_by_field_name(field) == node


def contains(outer: Node, inner: Node) -> bool:
    return outer.start_byte <= inner.start_byte and inner.end_byte <= outer.end_byte


def arguments(call: Node) -> list[Node]:
    found = call.child_by_field_name("arguments")
    return children(found) if found and found.type == "arguments" else []


def call_of(callee: Node) -> Node | None:
    """The call or `new` that calls the node."""
    if is_field(callee, "call_expression", "function") or is_field(callee, "new_expression", "constructor"):
        return parent(with_parentheses(callee))
    return None


def parameters(function: Node) -> list[Node]:
    single = function.child_by_field_name("parameter")
    return [single] if single else children(child(function, "parameters"))


def sequence_items(node: Node) -> list[Node]:
    node = unwrap(node)
    return (
        [item for each in children(node) for item in sequence_items(each)]
        if node.type == "sequence_expression"
        else [node]
    )


def own_nodes(node: Node, types: frozenset[str] | set[str]) -> Iterator[Node]:
    """The nodes of `types` in `node`, except those inside a function within it."""
    stack = [node]
    while stack:
        current = stack.pop()
        if current.type in types:
            yield current
        if current.type not in FUNCTIONS:
            stack += reversed(current.named_children)


def returned_values(function: Node) -> list[Node]:
    body = child(function, "body")
    if body.type != "statement_block":
        return [body]
    return [value for statement in own_nodes(body, {"return_statement"}) for value in children(statement)]
