"""Repeats the rewriting steps until none finds more to do, and then formats the result."""

from collections import Counter
from collections.abc import Callable
from itertools import pairwise

from tree_sitter import Node

from chrome_agent.analysis.js.constants import ConstantEvaluator
from chrome_agent.analysis.js.rewrite.control_flow import drop_dead_branches, unflatten_switches
from chrome_agent.analysis.js.rewrite.edits import ScriptEdits
from chrome_agent.analysis.js.rewrite.folding import fold_constants
from chrome_agent.analysis.js.rewrite.layout import add_semicolons, drop_parentheses, format_code
from chrome_agent.analysis.js.rewrite.order import RunOrder
from chrome_agent.analysis.js.rewrite.source_checks import checked_code
from chrome_agent.analysis.js.rewrite.string_arrays import StringArrays
from chrome_agent.analysis.js.rewrite.tables import TableInliner
from chrome_agent.analysis.js.scopes import ScopeIndex
from chrome_agent.analysis.js.syntax import ScriptTree, children, parent
from chrome_agent.types import Json

_MAX_PASSES = 60


def rewrite(script: ScriptTree) -> Json:
    """The code, the number of changes of each kind, and what was left, with its place in the new code."""
    if error := script.syntax_error():
        raise error
    changes: Counter[str] = Counter()
    left: list[Json] = []

    def run(step: Callable[[ScriptTree, ScriptEdits], None]) -> bool:
        nonlocal script
        edits = ScriptEdits(script)
        step(script, edits)
        if step is _simplify:
            left[:] = edits.left
        if not edits:
            return False
        changed = ScriptTree(edits.apply())
        if changed.root.has_error:
            left.append({"what": "further changes", "why": "They did not parse, so they were undone."})
            return False
        script = changed
        changes.update(edits.counts)
        return True

    run(add_semicolons)
    for _ in range(_MAX_PASSES):
        simplified = run(_simplify)
        if not (run(drop_parentheses) or simplified):
            break
    else:
        left[:] = [{"what": "further changes", "why": f"It stopped after {_MAX_PASSES} passes."}]
    final = _format(script, left)
    for entry in left:
        if node := entry.pop("node", None):
            found = _counterpart(script, node, final)
            entry |= {"at": final.place(found), "code": final.snippet(found, 80)}
    left.sort(key=lambda entry: [int(number) for number in entry.get("at", "0").split(":")])
    return {"changes": dict(changes), "left": left, "code": final.data.decode()}


def _simplify(script: ScriptTree, edits: ScriptEdits) -> None:
    scopes = ScopeIndex(script)
    constants = ConstantEvaluator(scopes)
    order = RunOrder(constants)
    arrays = StringArrays(constants, order, edits)
    arrays.remove_unused()
    unflatten_switches(constants, edits)
    TableInliner(constants, order, edits).run()
    fold_constants(constants, arrays, edits)
    drop_dead_branches(constants, edits)
    # The evaluator and the arrays refer to each other, which would keep this pass's tree in memory.
    del constants.known_call
    for node in scopes.dynamic_lookups:
        edits.leave(
            parent(node) if node.type == "identifier" else node,
            "variables around it",
            "It can reach them by name.",
        )


def _format(script: ScriptTree, left: list[Json]) -> ScriptTree:
    checked = checked_code(script)
    why = "The script checks this text, and would hang if it were formatted."
    left += [{"what": "formatting", "why": why, "node": node} for node in checked]
    if checked == [script.root]:
        return script
    formatted = format_code(script)
    if formatted is None:
        left.append({"what": "formatting", "why": "The formatter would have changed more than white space."})
        return script
    edits = ScriptEdits(formatted)
    for node in checked:
        edits.replace(_counterpart(script, node, formatted), None, script.text(node))
    return ScriptTree(edits.apply()) if edits else formatted


def _counterpart(script: ScriptTree, node: Node, formatted: ScriptTree) -> Node:
    """Formatting keeps the tree, so a node's path from the root finds it in the new text."""
    found = formatted.root
    for outer, inner in pairwise([node, *script.ancestors(node)][::-1]):
        found = children(found)[children(outer).index(inner)]
    return found
