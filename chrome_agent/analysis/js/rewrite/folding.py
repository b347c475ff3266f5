"""Replaces constant expressions by their values, and `a["b"]` by `a.b`."""

import re

from tree_sitter import Node

from chrome_agent.analysis.js.constants import ConstantEvaluator
from chrome_agent.analysis.js.literals import UNKNOWN, Primitive, Special, to_source
from chrome_agent.analysis.js.rewrite.edits import ScriptEdits
from chrome_agent.analysis.js.rewrite.string_arrays import StringArrays
from chrome_agent.analysis.js.syntax import MEMBERS, child, descendants, parent, unwrap

_CANDIDATES = "binary_expression unary_expression call_expression subscript_expression number string"
# A number may grow by this many characters, which keeps 1 / 3 as it is.
_MAX_GROWTH = 4


def constant_source(value: Primitive, node: Node) -> str:
    """The value as code that can stand where `node` does."""
    code, outer = to_source(value), parent(node).type
    is_operand = (
        outer in (*MEMBERS, "call_expression", "new_expression")
        and parent(node).start_byte == node.start_byte
    )
    # A string alone in a statement could be a directive.
    needs_parentheses = (
        code.startswith("-")
        or value is Special.UNDEFINED
        or outer == "expression_statement"
        or (is_operand and isinstance(value, float))
    )
    return f"({code})" if needs_parentheses else code


def fold_constants(constants: ConstantEvaluator, arrays: StringArrays, edits: ScriptEdits) -> None:
    script, folded_until = constants.script, 0
    for node in descendants(script.root, _CANDIDATES):
        if node.start_byte < folded_until:
            continue
        if node.type == "subscript_expression":
            _use_dot(constants, node, edits)
        elif node.type in ("number", "string"):
            _respell(constants, node, edits)
        elif (value := constants.value(node)) is not UNKNOWN:
            if arrays.is_rotation(node) and any(descendants(node, "call_expression")):
                continue
            code, original = to_source(value), script.text(node)
            is_longer = isinstance(value, float) and len(code) > len(original) + _MAX_GROWTH
            if is_longer or code.replace(" ", "") == original.replace(" ", ""):
                continue
            folded_until = node.end_byte
            decoded = (
                sum(map(arrays.is_decoded, descendants(node, "call_expression")))
                if isinstance(value, str)
                else 0
            )
            edits.replace(node, None, constant_source(value, node))
            edits.counts.update({"strings decoded": decoded} if decoded else {"constants folded": 1})


def _respell(constants: ConstantEvaluator, literal: Node, edits: ScriptEdits) -> None:
    """Write a hexadecimal number in decimal, and a string without needless escapes."""
    original = constants.script.text(literal)
    if not re.search(r"\\[xu]" if literal.type == "string" else "^0[xX]", original):
        return
    value, outer = constants.value(literal), parent(literal).type
    # Escapes mean nothing in JSX, and keep a statement from being a directive.
    if value is UNKNOWN or outer in ("jsx_attribute", "expression_statement") or to_source(value) == original:
        return
    edits.replace(literal, "literals respelled", constant_source(value, literal))


def _use_dot(constants: ConstantEvaluator, member: Node, edits: ScriptEdits) -> None:
    index, owner = unwrap(child(member, "index")), child(member, "object")
    name = constants.value(index) if index.type == "string" else None
    if isinstance(name, str) and re.fullmatch(r"[A-Za-z_$][\w$]*", name, re.A) and owner.type != "number":
        dot = "?." if member.child_by_field_name("optional_chain") else "."
        edits.replace(member, "properties dotted", owner, dot + name)
