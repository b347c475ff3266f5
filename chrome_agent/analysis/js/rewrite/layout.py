"""Semicolons, parentheses and white space."""

import re
from collections.abc import Iterator

from jsbeautifier.javascript.beautifier import Beautifier
from tree_sitter import Node

from chrome_agent.analysis.js.rewrite.edits import ScriptEdits
from chrome_agent.analysis.js.syntax import MEMBERS, ScriptTree, child, children, descendants, parent

_ENDS_WITH_SEMICOLON = (
    "expression_statement variable_declaration lexical_declaration return_statement throw_statement break_statement "
    "continue_statement debugger_statement do_statement import_statement export_statement field_definition"
)
_PRECEDENCE = {
    sign: level
    for level, signs in enumerate(
        ("||", "&&", "|", "^", "&", "== != === !==", "< > <= >= instanceof", "<< >> >>>", "+ -", "* / %")
    )
    for sign in signs.split()
}
_ATOMS = ("identifier", "string", "true", "false", "null", "this", "array", "call_expression", *MEMBERS)
# Where any expression but a comma expression can stand without parentheses.
_LOOSE_PLACES = (  # noqa: SIM905
    "arguments variable_declarator assignment_expression augmented_assignment_expression return_statement array pair "
    "expression_statement ternary_expression sequence_expression throw_statement for_statement"
).split()
# At the start of a statement or an arrow's body, these would be read as something else.
_AMBIGUOUS_START = re.compile(rb"\{|(?:function|class|let|async)\b")


def add_semicolons(script: ScriptTree, edits: ScriptEdits) -> None:
    """With every statement ended, no later change can join two lines into one expression."""
    for node in descendants(script.root, _ENDS_WITH_SEMICOLON):
        tokens = [each for each in node.children if not each.is_extra]
        following = node.next_sibling if node.type == "field_definition" else None
        if (
            tokens[-1].type != ";"
            and not node.child_by_field_name("declaration")
            and not (following and following.type == ";")
        ):
            edits.replace(tokens[-1], None, tokens[-1], ";")


def drop_parentheses(script: ScriptTree, edits: ScriptEdits) -> None:
    for node in descendants(script.root, "parenthesized_expression"):
        if node.child_count == 3 and _is_redundant(script, node, children(node)[0]):
            edits.replace(node, None, children(node)[0])


def _is_redundant(script: ScriptTree, node: Node, inner: Node) -> bool:
    outer, data = parent(node), script.data
    if outer.type == "parenthesized_expression":
        return True
    is_syntax = outer.type.endswith("_statement") and outer.type not in _LOOSE_PLACES
    is_first = outer.start_byte == node.start_byte
    if (
        is_syntax
        or _AMBIGUOUS_START.match(data, inner.start_byte)
        or data[max(0, node.start_byte - 20) : node.start_byte].rstrip(b" \t\r\n(").endswith(b"new")
    ):
        return False
    if outer.type == "decorator" or (outer.type == "assignment_expression" and is_first):
        return False
    if inner.type == "string" and outer.type == "expression_statement":
        return False
    if inner.type in _ATOMS:
        # Parentheses end an optional chain.
        return not is_first or data.find(b"?.", *inner.byte_range) < 0
    if inner.type == "number":
        return not (outer.type in MEMBERS and is_first)
    if inner.type == "sequence_expression":
        return outer.type == "expression_statement"
    # In the head of a `for`, a bare `in` would make it another kind of loop.
    if inner.type not in ("binary_expression", "unary_expression") or re.compile(rb"\bin\b").search(
        data, *inner.byte_range
    ):
        return False
    if outer.type != "binary_expression":
        return outer.type in _LOOSE_PLACES or (outer.type == "subscript_expression" and not is_first)
    around = _PRECEDENCE.get(child(outer, "operator").type)
    own = (
        len(_PRECEDENCE)
        if inner.type == "unary_expression"
        else _PRECEDENCE.get(child(inner, "operator").type)
    )
    return around is not None and own is not None and (own > around or (own == around and is_first))


def format_code(script: ScriptTree) -> ScriptTree | None:
    """None if the formatter's output is not the same program, token for token."""
    options = {
        "indent_size": 2,
        "end_with_newline": True,
        "max_preserve_newlines": 2,
        "eol": "\n",
        "e4x": False,
    }
    formatted = ScriptTree(Beautifier(options).beautify(script.data.decode()).encode())
    is_same = not formatted.root.has_error and all(
        before == after for before, after in zip(_shape(script), _shape(formatted), strict=False)
    )
    return formatted if is_same else None


def _shape(script: ScriptTree) -> Iterator[int | bytes | None]:
    """The kinds of the nodes and the text of the tokens, without comments."""
    cursor = script.root.walk()
    while node := cursor.node:
        if not node.is_extra:
            yield node.kind_id
            if cursor.goto_first_child():
                continue
            yield script.data[node.start_byte : node.end_byte] if node.type != "program" else b""
        while not cursor.goto_next_sibling():
            if not cursor.goto_parent():
                yield None
                return
            yield -1
