"""Finding a script's functions, and taking one out with all that it needs."""

from collections.abc import Iterator

from tree_sitter import Node

from chrome_agent.analysis.js.constants import property_name
from chrome_agent.analysis.js.scopes import IDENTIFIERS, NameBinding, ScopeIndex, is_written
from chrome_agent.analysis.js.syntax import (
    CLASSES,
    FUNCTION_DECLARATIONS,
    FUNCTIONS,
    MEMBERS,
    ScriptTree,
    call_of,
    child,
    children,
    contains,
    descendants,
    parent,
    unwrap,
    with_parentheses,
)
from chrome_agent.errors import Failure
from chrome_agent.types import Json

_FILLING_METHODS = ("push", "unshift", "splice", "set", "add", "fill")


def all_functions(script: ScriptTree) -> list[Node]:
    arrows = [node for node in script.nodes_at(b"=>") if node.type == "arrow_function"]
    # Every other function has its body, or a comment, after its parameters.
    owners = (
        parent(node) for node in script.nodes_at(rb"\)\s*+(?:\{|/[/*])") if node.type == "formal_parameters"
    )
    return arrows + [node for node in owners if node.type != "arrow_function"]


def function_name(script: ScriptTree, function: Node) -> str | None:
    """The name that the function is stored under, or else its own."""
    holder = parent(with_parentheses(function))
    if function.type != "method_definition" and holder.type in (
        "variable_declarator",
        "assignment_expression",
    ):
        return script.snippet(children(holder)[0], 80)
    if function.type == "method_definition" or holder.type in ("pair", "field_definition"):
        return property_name(script, function if function.type == "method_definition" else holder)
    own = function.child_by_field_name("name")
    return script.snippet(own, 80) if own else None


def describe_function(script: ScriptTree, function: Node) -> Json:
    listed = function.child_by_field_name("parameter") or child(function, "parameters")
    return {
        "at": script.place(function),
        "name": function_name(script, function) or "(anonymous)",
        "parameters": script.snippet(listed, 80).removeprefix("(").removesuffix(")"),
        "size": function.end_byte - function.start_byte,
    }


def find_function(script: ScriptTree, target: str) -> Node:
    """`target` is a name, or a place within the function."""
    if (offset := script.offset_of(target)) is not None:
        node = script.node_at(offset)
        found = [each for each in (node, *script.ancestors(node)) if each.type in FUNCTIONS][:1]
    else:
        found = [
            each
            for each in all_functions(script)
            if f".{function_name(script, each) or ''}".endswith(f".{target}")
            or ((own := each.child_by_field_name("name")) and script.text(own) == target)
        ]
    return only_match(script, found, "function", target)


def only_match(script: ScriptTree, found: list[Node], noun: str, target: str) -> Node:
    if not found:
        raise Failure(
            "not_found",
            f"The script has no {noun} {target[:80]!r}.",
            "Give a name or a LINE:COLUMN from the outline or a search.",
        )
    if len(found) > 1:
        places = ", ".join(
            script.place(each) for each in sorted(found, key=lambda node: node.start_byte)[:10]
        )
        raise Failure(
            "ambiguous", f"{len(found)} {noun}s are named {target[:80]!r}.", f"Give one's place: {places}."
        )
    return found[0]


def member_value(scopes: ScopeIndex, member: Node) -> Node | None:
    """What `this.name` or `variable.name` is, in the class or object literal that it belongs to."""
    script, owner = scopes.script, unwrap(child(member, "object"))
    holder = None
    if owner.type == "this":
        holder = next(
            (each for each in script.ancestors(owner) if each.type in ("class_body", "object")), None
        )
    elif (
        owner.type == "identifier" and (binding := scopes.resolve(owner)) and (value := binding.initial_value)
    ):
        holder = child(value, "body") if value.type in CLASSES else unwrap(value)
    name = property_name(script, member)
    for entry in (
        reversed(children(holder)) if name and holder and holder.type in ("class_body", "object") else ()
    ):
        if entry.type == "shorthand_property_identifier" and script.text(entry) == name:
            return entry
        if (
            entry.type in ("pair", "method_definition", "field_definition")
            and property_name(script, entry) == name
        ):
            return entry.child_by_field_name("value") or entry
    return None


def extract_function(script: ScriptTree, target: str) -> Json:
    """The function, the declarations that it reaches, and the names that it needs from elsewhere."""
    scopes = ScopeIndex(script)
    root = find_function(script, target)
    holder = parent(with_parentheses(root))
    first = holder if holder.type == "variable_declarator" else root
    included, queue = {first.id: first}, [first]
    seen: set[NameBinding] = set()
    globals_used: set[str] = set()
    outside: list[Json] = []
    for unit in queue:
        reached: list[Node] = list(_called_methods(scopes, unit))
        for name in descendants(unit, " ".join(sorted(IDENTIFIERS))):
            binding = scopes.resolve(name)
            if binding is None:
                globals_used.add(script.text(name))
            elif binding not in seen and not contains(unit, binding.declarations[0]):
                seen.add(binding)
                declaration, why = _declaration_of(scopes, binding)
                reached += [declaration] if declaration else []
                if why:
                    outside.append(
                        {"at": script.place(binding.declarations[0]), "name": binding.name, "why": why}
                    )
        for node in reached:
            if node.id not in included:
                included[node.id] = node
                queue.append(node)
    units: list[Node] = []
    for node in sorted(included.values(), key=lambda each: (each.start_byte, -each.end_byte)):
        units += [] if units and contains(units[-1], node) else [node]
    listed = {each["at"] for each in outside}
    for binding in sorted(seen, key=lambda each: each.declarations[0].start_byte):
        place = script.place(binding.declarations[0])
        if place not in listed and any(
            _changes_its_object(script, each) and not any(contains(unit, each) for unit in units)
            for each in scopes.references(binding)
        ):
            outside.append({"at": place, "name": binding.name, "why": "filled elsewhere"})
    optional = {
        "uses": [{"at": script.place(each), "name": _unit_name(script, each)} for each in queue[1:]],
        "outside": outside,
        "globals": sorted(globals_used - {"arguments"}),
    }
    return {
        "function": describe_function(script, root),
        **{key: value for key, value in optional.items() if value},
        "code": "".join(f"{_as_statement(script, each)}\n" for each in units),
    }


def _changes_its_object(script: ScriptTree, name: Node) -> bool:
    """As in `table[n] = 1` and `table.push(1)`."""
    member = parent(name)
    if member.type not in MEMBERS or child(member, "object") != name:
        return False
    return is_written(member) or bool(call_of(member) and property_name(script, member) in _FILLING_METHODS)


def _called_methods(scopes: ScopeIndex, unit: Node) -> Iterator[Node]:
    for this in descendants(unit, "this"):
        member = parent(this)
        if (
            member.type in MEMBERS
            and call_of(member)
            and (value := member_value(scopes, member))
            and value.type in FUNCTIONS
        ):
            yield value


def _declaration_of(scopes: ScopeIndex, binding: NameBinding) -> tuple[Node | None, str | None]:
    """The declaration to copy, if there is one, and why the name may have another value than it gives."""
    node = binding.declarations[0]
    for outer in scopes.script.ancestors(node):
        if outer.type == "variable_declarator" or (
            outer.type in FUNCTION_DECLARATIONS | CLASSES and outer.child_by_field_name("name") == node
        ):
            return outer, "assigned elsewhere" if any(map(is_written, scopes.references(binding))) else None
        if outer.type == "import_statement":
            return None, f"imported from {scopes.script.text(child(outer, 'source'))}"
        if outer == binding.scope or outer.type == "for_in_statement":
            break
    return None, "set by the function or loop around it"


def _unit_name(script: ScriptTree, unit: Node) -> str | None:
    return function_name(script, unit) if unit.type in FUNCTIONS else script.snippet(children(unit)[0], 80)


def _as_statement(script: ScriptTree, unit: Node) -> str:
    code = script.text(unit)
    if unit.type == "variable_declarator":
        return f"{parent(unit).children[0].type} {code};"
    if unit.type == "method_definition":
        return f"(class {{ {code} }});"
    return code if unit.type.endswith("_declaration") else f"({code});"
