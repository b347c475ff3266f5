"""The value of an expression that has no effect and only one possible result."""

import base64
from collections.abc import Callable, Mapping

from tree_sitter import Node

from chrome_agent.analysis.js import literals
from chrome_agent.analysis.js.literals import UNKNOWN, Primitive, Special
from chrome_agent.analysis.js.scopes import ScopeIndex
from chrome_agent.analysis.js.syntax import ScriptTree, arguments, child, children, unwrap

LOGICAL_OPERATORS = ("&&", "||", "??")
_KEYWORDS: dict[str, Primitive] = {"true": True, "false": False, "null": Special.NULL}
# The values of a function's parameters, by name.
Parameters = Mapping[str, Primitive]


def property_name(script: ScriptTree, node: Node) -> str | None:
    """The name in `a.name`, `a["name"]`, `{name: …}` or a method, if it is written out."""
    key = next(filter(None, map(node.child_by_field_name, ("property", "index", "key", "name"))), None)
    if key is None:
        return None
    if key.type == "string":
        return literals.parse_string(script.text(key))
    if key.type == "number":
        return literals.to_string(literals.parse_number(script.text(key)))
    return script.text(key) if key.type.endswith("property_identifier") else None


class ConstantEvaluator:
    def __init__(self, scopes: ScopeIndex) -> None:
        self.scopes = scopes
        self.script = scopes.script
        # Gives the result of a call of a name with constant arguments. Decoders of string arrays come in here.
        self.known_call: Callable[[Node, list[Primitive]], Primitive] = lambda _callee, _values: UNKNOWN
        self._values: dict[int, Primitive] = {}

    def forget(self) -> None:
        self._values.clear()

    def value(self, node: Node, parameters: Parameters | None = None) -> Primitive:
        """Results are remembered unless `parameters` are given."""
        if parameters is not None:
            return self._compute(node, parameters)
        if node.id not in self._values:
            self._values[node.id] = self._compute(node, None)
        return self._values[node.id]

    def _compute(self, node: Node, parameters: Parameters | None) -> Primitive:
        node = unwrap(node)
        kind = node.type
        if kind == "number":
            return literals.parse_number(self.script.text(node))
        if kind == "string":
            return literals.parse_string(self.script.text(node))
        if kind == "identifier":
            return parameters.get(self.script.text(node), UNKNOWN) if parameters else UNKNOWN
        if kind == "unary_expression":
            sign, operand = child(node, "operator").type, unwrap(child(node, "argument"))
            if operand.type == "array" and operand.child_count == 2 and sign in ("!", "+"):
                return False if sign == "!" else 0.0
            return literals.unary(sign, self.value(operand, parameters))
        if kind == "binary_expression":
            sign, left = child(node, "operator").type, self.value(child(node, "left"), parameters)
            if left is UNKNOWN or (sign in LOGICAL_OPERATORS and literals.picks_left(sign, left)):
                return left
            right = self.value(child(node, "right"), parameters)
            return right if sign in LOGICAL_OPERATORS else literals.binary(sign, left, right)
        if kind == "call_expression":
            return self._call(node, parameters)
        return _KEYWORDS.get(kind, UNKNOWN)

    def _call(self, node: Node, parameters: Parameters | None) -> Primitive:
        values = []
        for each in arguments(node):
            values.append(self.value(each, parameters))
            if values[-1] is UNKNOWN:
                return UNKNOWN
        if not values:
            return UNKNOWN
        callee = child(node, "function")
        if callee.type == "identifier":
            if len(values) == 1 and isinstance(values[0], str):
                if self.scopes.is_builtin(callee, "parseInt"):
                    return literals.parse_int(values[0])
                if self.scopes.is_builtin(callee, "atob"):
                    return _atob(values[0])
            return self.known_call(callee, values)
        if property_name(self.script, callee) == "fromCharCode" and self.scopes.is_builtin(
            children(callee)[0], "String"
        ):
            numbers = [each for each in values if isinstance(each, float)]
            return "".join(chr(int(each) % 0x10000) for each in numbers) if numbers == values else UNKNOWN
        return UNKNOWN

    def key(self, member: Node) -> str | None:
        """The property that a member expression reads."""
        index = member.child_by_field_name("index")
        return literals.to_string(self.value(index)) if index else property_name(self.script, member)


def _atob(text: str) -> Primitive:
    try:
        data = base64.b64decode(text)
    except ValueError:
        return UNKNOWN
    # atob throws on much that Python accepts.
    return data.decode("latin-1") if base64.b64encode(data).decode() == text else UNKNOWN
