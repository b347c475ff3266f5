"""Turns a script into programs that hand one of its functions to injected/src/vectors/harness.js."""

from tree_sitter import Node

from chrome_agent.analysis.js.constants import property_name
from chrome_agent.analysis.js.functions import describe_function, extract_function, find_function
from chrome_agent.analysis.js.syntax import (
    BLOCKS,
    FUNCTION_DECLARATIONS,
    ScriptTree,
    child,
    children,
    parent,
    with_parentheses,
)
from chrome_agent.errors import Failure
from chrome_agent.types import Json


def runnable_programs(script: ScriptTree, target: str) -> Json:
    """`whole` is the script itself, in which the function has all its state. `alone` is the function and what it uses."""
    function = find_function(script, target)
    extracted = extract_function(script, target)
    reference = _reference(script, function)
    if reference is None and function.type == "method_definition":
        raise Failure(
            "unsupported",
            f"{target[:80]} is a method, and there is no telling which object to call it on.",
            "Add a function that makes the object and calls the method, and name that.",
        )
    programs = {"alone": f"{extracted['code']}{_handover(reference or f'({script.text(function)})')}"}
    if reference and not any(each.type == "import_statement" for each in children(script.root)):
        programs["whole"] = _with_handover(script, function, _handover(reference))
    return {"function": describe_function(script, function), "programs": programs}


def _handover(reference: str) -> str:
    return f";__vectors.find = () => {reference};"


def _reference(script: ScriptTree, function: Node) -> str | None:
    """An expression for the function, in the block where it is written. A method keeps its `this`."""
    if function.type in FUNCTION_DECLARATIONS:
        return script.text(child(function, "name"))
    path = _path(script, function)
    return path if path is None or "." not in path else f"{path}.bind({path.rpartition('.')[0]})"


def _path(script: ScriptTree, node: Node) -> str | None:
    """The variable or the dotted path that a function, an object or a class is stored under."""
    if node.type == "class_declaration":
        return script.text(child(node, "name"))
    holder = node if node.type == "method_definition" else parent(with_parentheses(node))
    if holder.type in ("variable_declarator", "assignment_expression"):
        path = script.text(children(holder)[0])
    elif holder.type in ("pair", "method_definition"):
        owner = parent(holder)
        if owner.type == "class_body":
            if all(each.type != "static" for each in holder.children):
                return None
            owner = parent(owner)
        path = f"{_path(script, owner) or ''}.{property_name(script, holder) or ''}"
    else:
        return None
    names = path.replace("$", "_").split(".")
    return path if all(map(str.isidentifier, names)) and "prototype" not in names else None


def _with_handover(script: ScriptTree, function: Node, handover: str) -> str:
    block = next(each for each in script.ancestors(function) if each.type in BLOCKS)
    # A directive such as "use strict" counts only at the start of its block.
    first = next(each for each in children(block) if not _is_prologue(each))
    source = bytearray(script.data)
    for statement in children(script.root):
        # The script is not run as a module, so its exports become plain declarations.
        if statement.type == "export_statement":
            kept = statement.child_by_field_name("declaration")
            end = kept.start_byte if kept else statement.end_byte
            source[statement.start_byte : end] = b";".ljust(end - statement.start_byte)
    source[first.start_byte : first.start_byte] = handover.encode()
    return source.decode()


def _is_prologue(statement: Node) -> bool:
    return statement.type == "hash_bang_line" or (
        statement.type == "expression_statement" and children(statement)[0].type == "string"
    )
