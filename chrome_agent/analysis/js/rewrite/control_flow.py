"""Drops branches that cannot run, and puts the cases of a flattened `switch` back in order."""

from tree_sitter import Node

from chrome_agent.analysis.js.constants import LOGICAL_OPERATORS, ConstantEvaluator
from chrome_agent.analysis.js.literals import UNKNOWN, is_truthy, picks_left
from chrome_agent.analysis.js.rewrite.edits import STATEMENT_LISTS, Part, ScriptEdits, joined
from chrome_agent.analysis.js.scopes import hoisted_names
from chrome_agent.analysis.js.syntax import (
    BLOCKS,
    CLASSES,
    FUNCTION_DECLARATIONS,
    FUNCTIONS,
    MEMBERS,
    arguments,
    call_of,
    child,
    children,
    descendants,
    own_nodes,
    parent,
    unwrap,
    with_parentheses,
)

_BLOCK_SCOPED = FUNCTION_DECLARATIONS | {"lexical_declaration", "class_declaration", "using_declaration"}
_LOOPS = ("for_statement", "for_in_statement", "while_statement", "do_statement")


def drop_dead_branches(constants: ConstantEvaluator, edits: ScriptEdits) -> None:
    for node in descendants(
        constants.script.root, "if_statement while_statement ternary_expression binary_expression"
    ):
        if node.type == "binary_expression":
            sign = child(node, "operator").type
            left = constants.value(child(node, "left")) if sign in LOGICAL_OPERATORS else UNKNOWN
            if left is not UNKNOWN and not picks_left(sign, left):
                _keep_expression(node, child(node, "right"), edits)
        elif (test := constants.value(child(node, "condition"))) is UNKNOWN:
            continue
        elif node.type == "ternary_expression":
            _keep_expression(node, child(node, "consequence" if is_truthy(test) else "alternative"), edits)
        elif node.type == "if_statement":
            otherwise = node.child_by_field_name("alternative")
            branches = [child(node, "consequence"), children(otherwise)[0] if otherwise else None]
            kept, dropped = branches if is_truthy(test) else branches[::-1]
            _keep_statement(node, kept, dropped, edits)
        elif not is_truthy(test):
            _keep_statement(node, None, child(node, "body"), edits)


def _keep_expression(node: Node, kept: Node, edits: ScriptEdits) -> None:
    # On its own, a member would be called with a `this`, a name could be deleted, and a function would get a name.
    kind = unwrap(kept).type
    is_reference = (kind in MEMBERS or kind == "identifier") and (
        call_of(node) or parent(with_parentheses(node)).type == "unary_expression"
    )
    edits.replace(
        node, "branches dropped", "(0," if is_reference or kind in FUNCTIONS | CLASSES else "(", kept, ")"
    )


def _keep_statement(node: Node, kept: Node | None, dropped: Node | None, edits: ScriptEdits) -> None:
    hoisted = list(hoisted_names(dropped)) if dropped else []
    if any(parent(name).type in FUNCTION_DECLARATIONS for name in hoisted) or (
        kept and kept.type in FUNCTION_DECLARATIONS
    ):
        edits.leave(node, "dead branch", "It declares a function, whose scope depends on strict mode.")
        return
    statements = [kept] if kept else []
    if kept and kept.type == "statement_block":
        has_own_scope = any(each.type in _BLOCK_SCOPED for each in children(kept))
        # A block that holds nothing else can take over the scope, unless it shares one with parameters.
        is_alone = children(parent(node)) == [node] and parent(parent(node)).type in (
            "if_statement",
            "else_clause",
            *_LOOPS,
        )
        if not has_own_scope or (is_alone and parent(node).type == "statement_block" and not hoisted):
            statements = children(kept)
    parts = joined(statements, " ")
    if hoisted:
        parts.append(f"var {', '.join(dict.fromkeys(map(edits.script.text, hoisted)))};")
    if not parts and parent(node).type in STATEMENT_LISTS:
        edits.remove(node)
        edits.counts["branches dropped"] += 1
    else:
        edits.replace(node, "branches dropped", *_in_place_of(node, parts, edits))


def _in_place_of(statement: Node, parts: list[Part], edits: ScriptEdits) -> list[Part]:
    starts_with_string = (
        parts and isinstance(parts[0], Node) and edits.script.data[parts[0].start_byte] in b"'\""
    )
    return (
        parts if parent(statement).type in STATEMENT_LISTS and not starts_with_string else ["{", *parts, "}"]
    )


def unflatten_switches(constants: ConstantEvaluator, edits: ScriptEdits) -> None:
    """Undo `var order = "1|0".split("|"), i = 0; while (true) { switch (order[i++]) { … } break; }`."""
    for switch in constants.script.nodes_at(rb"switch\s*\(\s*[\w$]+\[[\w$]+\+\+\]\s*\)"):
        if switch.type != "switch_statement":
            continue
        loop = parent(parent(switch))
        selector = unwrap(child(switch, "value"))
        names = [child(selector, "object"), child(child(selector, "index"), "argument")]
        declarators = [_private_declarator(constants, name, loop) for name in names]
        order = _case_order(constants, *declarators) if _is_dispatch_loop(constants, loop, switch) else None
        cases = _cases(constants, switch)
        if order is None:
            edits.leave(switch, "flattened switch", "The order of its cases is not a known constant.")
        elif cases is None or sorted(order) != sorted(cases):
            edits.leave(switch, "flattened switch", "Its cases do not each run once, from start to end.")
        else:
            statements = [statement for label in order for statement in cases[label]]
            edits.replace(loop, "switches unflattened", *_in_place_of(loop, joined(statements, " "), edits))
            for declarator in filter(None, declarators):
                edits.remove(declarator)


def _is_dispatch_loop(constants: ConstantEvaluator, loop: Node, switch: Node) -> bool:
    if loop.type != "while_statement" or parent(loop).type not in BLOCKS:
        return False
    body = children(child(loop, "body"))
    return (
        constants.value(child(loop, "condition")) is True
        and [each.type for each in body] == [switch.type, "break_statement"]
        and not children(body[1])
    )


def _private_declarator(constants: ConstantEvaluator, name: Node, loop: Node) -> Node | None:
    """The declarator of a variable that is set earlier in the loop's block, and used only at `name`."""
    scopes = constants.scopes
    binding = scopes.resolve(name) if name.type == "identifier" else None
    if not (binding and binding.initial_value and scopes.is_transparent(binding)):
        return None
    declarator = binding.declaration
    is_earlier = parent(parent(declarator)) == parent(loop) and declarator.end_byte <= loop.start_byte
    return (
        declarator
        if is_earlier
        and declarator.type == "variable_declarator"
        and list(scopes.references(binding)) == [name]
        else None
    )


def _case_order(constants: ConstantEvaluator, order: Node | None, counter: Node | None) -> list[str] | None:
    if not (order and counter) or repr(constants.value(child(counter, "value"))) != "0.0":
        return None
    call = child(order, "value")
    callee = call.child_by_field_name("function")
    if (
        not callee
        or callee.type not in MEMBERS
        or constants.key(callee) != "split"
        or len(arguments(call)) != 1
    ):
        return None
    text, separator = constants.value(child(callee, "object")), constants.value(arguments(call)[0])
    return (
        text.split(separator) if isinstance(text, str) and isinstance(separator, str) and separator else None
    )


def _cases(constants: ConstantEvaluator, switch: Node) -> dict[str, list[Node]] | None:
    cases: dict[str, list[Node]] = {}
    for case in children(child(switch, "body")):
        label = constants.value(child(case, "value")) if case.type == "switch_case" else None
        statements = children(case)[1:]
        if not isinstance(label, str) or label in cases or not statements:
            return None
        if statements[-1].type == "continue_statement" and not children(statements[-1]):
            statements.pop()
        elif statements[-1].type not in ("return_statement", "throw_statement"):
            return None
        if any(each.type in _BLOCK_SCOPED or _jumps_out(each) for each in statements):
            return None
        cases[label] = statements
    return cases


def _jumps_out(statement: Node) -> bool:
    """Whether a `break` or `continue` in the statement is aimed at the switch or the loop around it."""
    for jump in own_nodes(statement, {"break_statement", "continue_statement"}):
        targets = (*_LOOPS, "switch_statement") if jump.type == "break_statement" else _LOOPS
        node = jump
        while node != statement and node.type not in targets:
            node = parent(node)
        if node.type not in targets and not children(jump):
            return True
    return False
