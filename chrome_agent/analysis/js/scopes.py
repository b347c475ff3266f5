"""Which declaration an identifier refers to. A scope is read only when a name is looked up in it."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from tree_sitter import Node

from chrome_agent.analysis.js.syntax import (
    BLOCKS,
    CLASSES,
    DECLARATIONS,
    FUNCTION_DECLARATIONS,
    FUNCTIONS,
    ScriptTree,
    call_of,
    children,
    contains,
    parameters,
    parent,
    with_parentheses,
)

IDENTIFIERS = frozenset(
    {"identifier", "shorthand_property_identifier", "shorthand_property_identifier_pattern"}
)
_SCOPES = FUNCTIONS | BLOCKS | {"class", "for_statement", "for_in_statement", "catch_clause", "switch_body"}
_HOLDS_STATEMENTS = frozenset(
    "statement_block if_statement else_clause for_statement for_in_statement while_statement do_statement "  # noqa: SIM905
    "try_statement catch_clause finally_clause switch_statement switch_body switch_case switch_default "
    "labeled_statement with_statement export_statement".split()
)
_TARGET_FIELDS = {
    "assignment_expression": "left",
    "augmented_assignment_expression": "left",
    "for_in_statement": "left",
    "assignment_pattern": "left",
    "object_assignment_pattern": "left",
    "pair_pattern": "value",
    "update_expression": "argument",
}


@dataclass(eq=False)
class NameBinding:
    name: str
    scope: Node
    # The identifier in each of its declarations.
    declarations: list[Node] = field(default_factory=list)

    @property
    def declaration(self) -> Node:
        """The declarator, function, class, parameter list or pattern that first names it."""
        return parent(self.declarations[0])

    @property
    def initial_value(self) -> Node | None:
        node = self.declaration
        if node.child_by_field_name("name") != self.declarations[0]:
            return None
        return node if node.type in FUNCTIONS | CLASSES else node.child_by_field_name("value")


def is_written(node: Node) -> bool:
    """Whether an identifier or a property is assigned to, incremented or deleted."""
    node = with_parentheses(node)
    outer = parent(node)
    if outer.type in _TARGET_FIELDS:
        return outer.child_by_field_name(_TARGET_FIELDS[outer.type]) == node
    if outer.type == "unary_expression":
        return outer.children[0].type == "delete"
    return outer.type in ("array_pattern", "object_pattern", "rest_pattern")


def pattern_names(pattern: Node | None) -> Iterator[Node]:
    if pattern is None:
        return
    if pattern.type in IDENTIFIERS:
        yield pattern
    elif pattern.type in ("assignment_pattern", "object_assignment_pattern", "pair_pattern"):
        yield from pattern_names(pattern.child_by_field_name(_TARGET_FIELDS[pattern.type]))
    elif pattern.type in ("array_pattern", "object_pattern", "rest_pattern"):
        for each in pattern.named_children:
            yield from pattern_names(each)


def _declared_by(statement: Node) -> Iterator[Node]:
    if statement.type in DECLARATIONS or statement.type == "using_declaration":
        for declarator in children(statement):
            yield from pattern_names(declarator.child_by_field_name("name"))
    elif statement.type in FUNCTION_DECLARATIONS or statement.type == "class_declaration":
        yield from pattern_names(statement.child_by_field_name("name"))
    elif statement.type == "import_specifier":
        yield from pattern_names(
            statement.child_by_field_name("alias") or statement.child_by_field_name("name")
        )
    elif statement.type in ("import_statement", "import_clause", "named_imports", "namespace_import"):
        for each in statement.named_children:
            yield from [each] if each.type == "identifier" else _declared_by(each)


def hoisted_names(statement: Node) -> Iterator[Node]:
    """The names that a statement adds to the function around it: `var`s and, outside strict code, functions."""
    stack = [statement]
    while stack:
        node = stack.pop()
        if node.type == "variable_declaration" or node.type in FUNCTION_DECLARATIONS:
            yield from _declared_by(node)
        elif node.type in _HOLDS_STATEMENTS:
            if node.type == "for_in_statement" and _loop_keyword(node) == "var":
                yield from pattern_names(node.child_by_field_name("left"))
            stack += reversed(node.named_children)


def _loop_keyword(loop: Node) -> str | None:
    keyword = loop.child_by_field_name("kind")
    return keyword.type if keyword else None


def _names_in(scope: Node) -> Iterator[Node]:
    if scope.type in FUNCTIONS:
        for each in parameters(scope):
            yield from pattern_names(each)
    if scope.type in ("function_expression", "generator_function", "class"):
        yield from pattern_names(scope.child_by_field_name("name"))
    elif scope.type == "catch_clause":
        yield from pattern_names(scope.child_by_field_name("parameter"))
    elif scope.type == "for_in_statement":
        yield from (
            pattern_names(scope.child_by_field_name("left"))
            if _loop_keyword(scope) not in (None, "var")
            else ()
        )
    elif scope.type in (*BLOCKS, "switch_body", "for_statement"):
        statements = scope.named_children
        if scope.type == "switch_body":
            statements = [each for case in statements for each in case.named_children]
        hoists = is_function_body(scope)
        for statement in statements:
            declaration = statement.child_by_field_name("declaration") or statement
            if declaration.type != "variable_declaration":
                yield from _declared_by(declaration)
            if hoists and declaration.type not in FUNCTION_DECLARATIONS:
                yield from hoisted_names(declaration)


def is_function_body(block: Node) -> bool:
    """Whether `var` declares its names in this block."""
    outer = parent(block).type
    return block.type == "program" or (
        block.type == "statement_block" and (outer in FUNCTIONS or outer == "class_static_block")
    )


class ScopeIndex:
    def __init__(self, script: ScriptTree) -> None:
        self.script = script
        self._bindings: dict[int, dict[str, NameBinding]] = {}
        self._resolved: dict[int, NameBinding | None] = {}
        self._fixed: dict[NameBinding, bool] = {}

    def _bindings_of(self, scope: Node) -> dict[str, NameBinding]:
        if scope.id not in self._bindings:
            found = self._bindings[scope.id] = {}
            for node in _names_in(scope):
                name = self.script.text(node)
                found.setdefault(name, NameBinding(name, scope)).declarations.append(node)
            # A `var` with the name of a parameter starts with the parameter's value.
            if scope.type == "statement_block" and (function := parent(scope)).type in FUNCTIONS:
                outer = self._bindings_of(function)
                for name in found.keys() & outer.keys():
                    outer[name].declarations += found.pop(name).declarations
        return self._bindings[scope.id]

    def resolve(self, identifier: Node) -> NameBinding | None:
        """None for a global that the script does not declare."""
        start = identifier.start_byte
        if start not in self._resolved:
            name = self.script.text(identifier)
            ancestors = self.script.ancestors(identifier)
            # A declaration's own name belongs to the scope around it, even if a parameter has that name too.
            if ancestors[0].type in FUNCTION_DECLARATIONS:
                del ancestors[0]
            scopes = (self._bindings_of(each) for each in ancestors if each.type in _SCOPES)
            self._resolved[start] = next((each[name] for each in scopes if name in each), None)
        return self._resolved[start]

    @cached_property
    def _word_offsets(self) -> dict[bytes, list[int]]:
        offsets: dict[bytes, list[int]] = {}
        for match in re.finditer(rb"[A-Za-z_$][\w$]*", self.script.data):
            offsets.setdefault(match[0], []).append(match.start())
        return offsets

    def _spelled(self, name: str, scope: Node) -> Iterator[Node]:
        if not name.isascii():
            return self.script.words(name, scope)
        offsets = self._word_offsets.get(name.encode(), [])
        indexes = range(bisect_left(offsets, scope.start_byte), bisect_left(offsets, scope.end_byte))
        nodes = (self.script.node_at(offsets[index]) for index in indexes)
        return (node for node in nodes if node.end_byte - node.start_byte == len(name))

    def references(self, binding: NameBinding) -> Iterator[Node]:
        """Every read and write, in source order, without the declarations."""
        for node in self._spelled(binding.name, binding.scope):
            if (
                node.type in IDENTIFIERS
                and node not in binding.declarations
                and self.resolve(node) is binding
            ):
                yield node

    @cached_property
    def dynamic_lookups(self) -> list[Node]:
        """Code that can reach variables in ways that the tree does not show: `eval`, `with` and escaped names."""
        script = self.script
        return [
            *(node for node in script.words("eval") if node.type == "identifier" and call_of(node)),
            *(node for node in script.nodes_at(rb"with\b") if node.type == "with_statement"),
            *(node for node in script.nodes_at(rb"\\u") if node.type in IDENTIFIERS),
        ]

    def is_transparent(self, binding: NameBinding) -> bool:
        """Whether it has one declaration, and `references` finds all that can use it."""
        return len(binding.declarations) == 1 and not any(
            contains(binding.scope, each) for each in self.dynamic_lookups
        )

    def is_fixed(self, binding: NameBinding) -> bool:
        """Whether nothing but its declaration can give it a value."""
        if binding not in self._fixed:
            self._fixed[binding] = self.is_transparent(binding) and not any(
                map(is_written, self.references(binding))
            )
        return self._fixed[binding]

    def is_builtin(self, node: Node, name: str) -> bool:
        """Whether the node is the global of that name."""
        return (
            node.type == "identifier"
            and self.script.text(node) == name
            and self.resolve(node) is None
            and not self.dynamic_lookups
        )
