"""Code that reads its own source, and hangs if that has been formatted: javascript-obfuscator's "self defending"."""

from tree_sitter import Node

from chrome_agent.analysis.js.scopes import ScopeIndex
from chrome_agent.analysis.js.syntax import FUNCTIONS, ScriptTree, parent

# This pattern takes exponential time on text with a line break in it.
_SLOW_PATTERN = rb"\(\(\(\.\+\)\+\)\+\)"
# The check inside a decoder.
_DECODER_CHECK = rb"""return ?['"]newState['"]"""


def checked_code(script: ScriptTree) -> list[Node]:
    """The nodes whose text is checked. The whole script stands for any that cannot be found."""
    scopes = ScopeIndex(script)
    found = [
        _controller(scopes, node) for node in script.nodes_at(_SLOW_PATTERN) if node.type == "string_fragment"
    ]
    found += [script.root for node in script.nodes_at(_DECODER_CHECK) if node.type == "return_statement"]
    return [script.root] if script.root in found else sorted(set(found), key=lambda node: node.start_byte)


def _controller(scopes: ScopeIndex, pattern: Node) -> Node:
    """In `check = controller(this, function () { … })`, the text that is tested is that of the controller's result."""
    root = scopes.script.root
    function = next((each for each in scopes.script.ancestors(pattern) if each.type in FUNCTIONS), root)
    callee = (
        parent(parent(function)).child_by_field_name("function")
        if parent(function).type == "arguments"
        else None
    )
    binding = scopes.resolve(callee) if callee and callee.type == "identifier" else None
    return (binding and binding.initial_value) or root
