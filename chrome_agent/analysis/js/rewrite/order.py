"""Proof that a variable has been given its value by the time that it is used."""

from tree_sitter import Node

from chrome_agent.analysis.js.constants import ConstantEvaluator
from chrome_agent.analysis.js.literals import UNKNOWN
from chrome_agent.analysis.js.syntax import (
    BLOCKS,
    DECLARATIONS,
    FUNCTION_DECLARATIONS,
    FUNCTIONS,
    MEMBERS,
    child,
    children,
    contains,
    parent,
    sequence_items,
    unwrap,
)


def steps_of(block: Node) -> list[Node]:
    """What a block runs, in order: its statements, with declarations and comma expressions split up."""
    steps = []
    for statement in children(block):
        if statement.type in DECLARATIONS:
            steps += children(statement)
        elif statement.type == "expression_statement":
            steps += sequence_items(children(statement)[0])
        elif statement.type not in (
            *FUNCTION_DECLARATIONS,
            "empty_statement",
            "import_statement",
            "hash_bang_line",
        ):
            steps.append(statement)
    return steps


class RunOrder:
    def __init__(self, constants: ConstantEvaluator) -> None:
        self._constants = constants
        self._steps: dict[int, list[Node]] = {}
        self._quiet_ends: dict[int, int] = {}
        # Calls that are known to run none of the script's other functions.
        self._harmless: set[Node] = set()

    def steps(self, block: Node) -> list[Node]:
        if block.id not in self._steps:
            self._steps[block.id] = steps_of(block)
        return self._steps[block.id]

    def mark_harmless(self, call: Node) -> None:
        self._harmless.add(call)
        self._quiet_ends.clear()

    def is_inert(self, node: Node) -> bool:
        """Whether evaluating an expression runs no code and cannot throw."""
        node = unwrap(node)
        if node.type == "object":
            return all(
                each.type == "pair"
                and child(each, "key").type != "computed_property_name"
                and self.is_inert(child(each, "value"))
                for each in children(node)
            )
        if node.type == "array":
            return all(map(self.is_inert, children(node)))
        return node.type in FUNCTIONS or self._constants.value(node, {}) is not UNKNOWN

    def is_quiet(self, step: Node) -> bool:
        """Whether a step can call none of the script's functions."""
        if step.type == "variable_declarator":
            value = step.child_by_field_name("value")
            return child(step, "name").type == "identifier" and (
                value is None or value.type == "identifier" or self.is_inert(value)
            )
        if step.type == "assignment_expression" and (target := child(step, "left")).type in MEMBERS:
            owner = child(target, "object")
            binding = self._constants.scopes.resolve(owner) if owner.type == "identifier" else None
            value = binding.initial_value if binding else None
            return (
                value is not None
                and value.type == "object"
                and self.is_inert(value)
                and self._constants.key(target) not in (None, "__proto__")
                and self.is_inert(child(step, "right"))
            )
        return step in self._harmless or step.type == "string"

    def quiet_until(self, block: Node) -> int:
        """The offset of the block's first step that may call a function."""
        if block.id not in self._quiet_ends:
            for step in self.steps(block):
                # Judging a step may ask this question again, and then gets what is known so far.
                self._quiet_ends[block.id] = step.start_byte
                if not self.is_quiet(step):
                    break
            else:
                self._quiet_ends[block.id] = block.end_byte
        return self._quiet_ends[block.id]

    def runs_before(self, declarator: Node, use: Node, end: int | None = None) -> bool:
        """Whether the declarator, and its block up to `end`, has run whenever `use` is reached."""
        block, end = parent(parent(declarator)), end or declarator.end_byte
        if block.type not in BLOCKS or not contains(block, use):
            return False
        statement = block.child_with_descendant(use) or use
        # A function declaration is hoisted, so anything earlier in the block could call it.
        if statement.type in FUNCTION_DECLARATIONS or statement.type == "export_statement":
            return self.quiet_until(block) >= end
        return use.start_byte >= end
