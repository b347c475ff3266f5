"""Recognises javascript-obfuscator's string array, its decoders and its rotation, and gives their results.

The script's own decoder is never run. Its shape is checked, and an encoded array is trusted only if decoding it here
reproduces the checksum that the script's rotation waits for.
"""

import re
from dataclasses import dataclass, field
from typing import Literal

from tree_sitter import Node

from chrome_agent.analysis.js.constants import ConstantEvaluator
from chrome_agent.analysis.js.literals import UNKNOWN, Primitive, parse_string, to_number
from chrome_agent.analysis.js.rewrite.edits import ScriptEdits
from chrome_agent.analysis.js.rewrite.order import RunOrder
from chrome_agent.analysis.js.rewrite.string_codecs import BASE64_ALPHABET, decode_entry
from chrome_agent.analysis.js.scopes import NameBinding, is_function_body, is_written
from chrome_agent.analysis.js.syntax import (
    MEMBERS,
    arguments,
    call_of,
    child,
    children,
    contains,
    descendants,
    own_nodes,
    parameters,
    parent,
    returned_values,
    unwrap,
)

# These are matched against code without white space, in which every declaration is a `var`.
_NAME = r"[\w$]+"
_ARRAY_FUNCTION = re.compile(
    rf"function(?P<f>{_NAME})\(\)\{{var(?P<a>{_NAME})=\[\];"
    r"(?:(?P=f)=function\(\)\{return(?P=a);\};return(?P=f)\(\);|return(?P=f)=function\(\)\{return(?P=a);\},(?P=f)\(\);)\}"
)
_LOOKUP = r"(?P=i)=(?P=i)-(?P<offset>\d+|\(-\d+\)|-\d+);"
_DECODERS = (
    re.compile(
        rf"function{_NAME}\((?P<i>{_NAME}),(?P<key>{_NAME})\)\{{{_LOOKUP}var(?P<a>{_NAME})=(?P<array>{_NAME})\(\)(?:;var|,)"
        rf"(?P<r>{_NAME})=(?P=a)\[(?P=i)\];(?P<rest>.*)\}}"
    ),
    # Before version 5, a decoder replaced itself on its first call.
    re.compile(
        rf"function(?P<f>{_NAME})\((?P<all>{_NAME},{_NAME})\)\{{var(?P<a>{_NAME})=(?P<array>{_NAME})\(\);(?:return)?"
        rf"(?P=f)=function\((?P<i>{_NAME}),(?P<key>{_NAME})\)\{{{_LOOKUP}var(?P<r>{_NAME})=(?P=a)\[(?P=i)\];(?P<rest>.*)\}}"
        r"(?:,|;return)(?P=f)\((?P=all)\);\}"
    ),
)
_ROTATE = r"(?P=a)\.push\((?P=a)\.shift\(\)\);"
_ROTATION_LOOP = re.compile(
    rf"while\(true\)\{{try\{{var(?P<sum>{_NAME})=[^;{{}}]+;if\((?P=sum)===(?P<goal>{_NAME})\)\{{?break;\}}?"
    rf"else\{{?(?P<a>{_NAME})\.push\((?P=a)\.shift\(\)\);\}}?\}}catch\({_NAME}\)\{{{_ROTATE}\}}\}}"
)
_MAX_WRAPPER_DEPTH = 50


@dataclass(eq=False)
class StringArray:
    binding: NameBinding
    entries: list[str]
    decoders: list[NameBinding] = field(default_factory=list)
    rotation: Node | None = None
    shift: int = 0


@dataclass
class _ArrayDecoder:
    array: StringArray
    offset: int
    encoding: Literal["plain", "base64", "rc4"]

    def decode(self, values: list[Primitive]) -> Primitive:
        number, entries = to_number(values[0]), self.array.entries
        if number is None or not number.is_integer() or not 0 <= number - self.offset < len(entries):
            return UNKNOWN
        entry = entries[(int(number) - self.offset + self.array.shift) % len(entries)]
        if self.encoding == "plain":
            return entry
        key = values[1] if self.encoding == "rc4" and len(values) > 1 else None
        if self.encoding == "rc4" and not isinstance(key, str):
            return UNKNOWN
        text = decode_entry(entry, key)
        return UNKNOWN if text is None else text


class _Unproven(Exception):
    """Says why a string array is left as it is."""


class StringArrays:
    def __init__(self, constants: ConstantEvaluator, order: RunOrder, edits: ScriptEdits) -> None:
        self._constants, self._order, self._edits = constants, order, edits
        self._scopes, self._script = constants.scopes, constants.script
        self._arrays: list[StringArray] = []
        self._decoders: dict[NameBinding, _ArrayDecoder] = {}
        self._wrappers: dict[NameBinding, tuple[list[str], Node] | None] = {}
        for function in self._script.nodes_at(
            rb"function\s+[\w$]+\s*\(\)\s*\{\s*(?:var|let|const)\s+[\w$]+\s*=\s*\["
        ):
            if function.type == "function_declaration" and (array := self._read_array(function)):
                self._add(array)
        constants.forget()

    def _compact(self, node: Node, without: Node | None = None) -> str:
        data = self._script.data
        code = (
            data[node.start_byte : without.start_byte] + b"[]" + data[without.end_byte : node.end_byte]
            if without
            else data[node.start_byte : node.end_byte]
        )
        return re.sub(r"\s+", "", re.sub(r"\b(?:let|const)\b", "var", code.decode()))

    def _read_array(self, function: Node) -> StringArray | None:
        literal = next(own_nodes(child(function, "body"), {"array"}))
        binding = self._scopes.resolve(child(function, "name"))
        if not (binding and _ARRAY_FUNCTION.fullmatch(self._compact(function, literal))):
            return None
        items = children(literal)
        # The second test finds holes.
        if any(each.type != "string" for each in items) or literal.child_count != 2 * len(items) + 1:
            return None
        return StringArray(binding, [parse_string(self._script.text(each)) for each in items])

    def _add(self, array: StringArray) -> None:
        self._constants.known_call = self._call
        try:
            self._read_users(array)
            if array.rotation:
                self._rotate(array, array.rotation)
            elif any(self._decoders[each].encoding != "plain" for each in array.decoders):
                raise _Unproven("It is encoded, and has no checksum to confirm the decoding.")
            self._arrays.append(array)
        except _Unproven as reason:
            for binding in array.decoders:
                del self._decoders[binding]
            self._edits.leave(array.binding.declaration, "string array", str(reason))

    def _read_users(self, array: StringArray) -> None:
        binding = array.binding
        if not self._scopes.is_transparent(binding) or not is_function_body(binding.scope):
            raise _Unproven("An eval, a with or a second declaration could change it.")
        for use in self._scopes.references(binding):
            if contains(binding.declaration, use):
                continue
            statement = binding.scope.child_with_descendant(use) or use
            if statement.type == "function_declaration":
                self._read_decoder(array, statement)
            elif parent(use).type == "arguments" and array.rotation is None:
                array.rotation = parent(parent(use))
            else:
                raise _Unproven("Code other than its decoders and its rotation uses it.")

    def _read_decoder(self, array: StringArray, function: Node) -> None:
        code, binding = self._compact(function), self._scopes.resolve(child(function, "name"))
        match = next(filter(None, (shape.fullmatch(code) for shape in _DECODERS)), None)
        if not match or not binding or binding in self._decoders or match["array"] != array.binding.name:
            raise _Unproven("Its decoder has an unknown shape.")
        written = (use for use in self._scopes.references(binding) if is_written(use))
        if not self._scopes.is_transparent(binding) or not all(contains(function, use) for use in written):
            raise _Unproven("Its decoder can be replaced.")
        encoding: Literal["plain", "base64", "rc4"] = "plain"
        if match["rest"] != f"return{match['r']};":
            encoding = (
                "rc4" if self._transform_arguments(function, match["r"], match["rest"]) == 2 else "base64"
            )
        self._decoders[binding] = _ArrayDecoder(array, int(match["offset"].strip("()")), encoding)
        array.decoders.append(binding)

    def _transform_arguments(self, function: Node, result: str, code: str) -> int:
        """Check that the entry goes through one stored function and a cache only, and count that call's arguments."""
        script = self._script
        assigned = [
            unwrap(child(each, "right"))
            for each in descendants(function, "assignment_expression augmented_assignment_expression")
            if script.text(child(each, "left")) == result
        ]
        calls = [
            each
            for each in assigned
            if each.type == "call_expression" and child(each, "function").type in MEMBERS
        ]
        if (
            BASE64_ALPHABET not in code
            or "decodeURIComponent" not in code
            or sorted(each.type for each in assigned) != ["call_expression", "identifier"]
            or [script.text(each) for call in calls for each in arguments(call)[:1]] != [result]
            or not code.endswith((f"return{result};", f",{result};"))
        ):
            raise _Unproven("Its decoder has an unknown shape.")
        return len(arguments(calls[0]))

    def _rotate(self, array: StringArray, call: Node) -> None:
        checksum, goal = self._read_rotation(array, call)
        for array.shift in range(len(array.entries)):  # noqa: B020
            if self._constants.value(checksum, {}) == goal:
                self._constants.forget()
                self._order.mark_harmless(call)
                return
        raise _Unproven("No rotation gives its checksum.")

    def _read_rotation(self, array: StringArray, call: Node) -> tuple[Node, float]:
        script, block = self._script, array.binding.scope
        function, values = unwrap(children(call)[0]), arguments(call)
        unknown = _Unproven("Its rotation has an unknown shape.")
        if function.type != "function_expression" or len(values) != 2 or len(parameters(function)) != 2:
            raise unknown
        *setup, loop = self._order.steps(child(function, "body")) or [function]
        match, goal = _ROTATION_LOOP.fullmatch(self._compact(loop)), self._constants.value(values[1])
        getter, goal_name = map(script.text, parameters(function))
        if (
            not match
            or match["goal"] != goal_name
            or not isinstance(goal, float)
            or script.text(values[0]) != array.binding.name
        ):
            raise unknown
        if [self._compact(step) for step in setup if not self._order.is_quiet(step)] != [
            f"{match['a']}={getter}()"
        ]:
            raise unknown
        # Strings that were read before the rotation would be other ones.
        steps = self._order.steps(block)
        if call not in steps or not all(map(self._calls_nothing, steps[: steps.index(call)])):
            raise _Unproven("Other code runs before its rotation.")
        return child(next(own_nodes(loop, {"variable_declarator"})), "value"), goal

    def _calls_nothing(self, step: Node) -> bool:
        return self._order.is_quiet(step) and not any(own_nodes(step, {"call_expression"}))

    def _target(self, name: Node) -> NameBinding | None:
        """The function that a name stands for, through any aliases."""
        for _ in range(_MAX_WRAPPER_DEPTH):
            binding = self._scopes.resolve(name)
            value = binding.initial_value if binding else None
            if binding is None or value is None or value.type != "identifier":
                return binding
            if not (self._scopes.is_fixed(binding) and self._order.runs_before(binding.declaration, name)):
                return None
            name = value
        return None

    def _wrapper(self, binding: NameBinding) -> tuple[list[str], Node] | None:
        """The parameters and the call of a function that only passes its arguments on to a decoder."""
        if binding not in self._wrappers:
            self._wrappers[binding] = None
            function = binding.declaration
            if function.type != "function_declaration" or function.children[0].type != "function":
                return None
            body, names = children(child(function, "body")), parameters(function)
            if [each.type for each in body] != ["return_statement"] or any(
                each.type != "identifier" for each in names
            ):
                return None
            call = next((unwrap(each) for each in returned_values(function)), function)
            callee = call.child_by_field_name("function") if call.type == "call_expression" else None
            if (
                callee
                and arguments(call)
                and all(self._is_sum(each, names) for each in arguments(call))
                and self._decodes(callee)
                and is_function_body(binding.scope)
                and self._scopes.is_fixed(binding)
            ):
                self._wrappers[binding] = [self._script.text(each) for each in names], call
        return self._wrappers[binding]

    def _is_sum(self, node: Node, names: list[Node]) -> bool:
        """Whether an expression only adds and subtracts constants and these parameters."""
        node = unwrap(node)
        if node.type == "identifier":
            return self._script.text(node) in map(self._script.text, names)
        if node.type == "binary_expression" and child(node, "operator").type in ("+", "-"):
            return all(self._is_sum(each, names) for each in children(node))
        return node.type != "call_expression" and self._constants.value(node) is not UNKNOWN

    def _decodes(self, name: Node) -> bool:
        target = self._target(name) if name.type == "identifier" else None
        return target is not None and (target in self._decoders or self._wrapper(target) is not None)

    def _call(self, callee: Node, values: list[Primitive]) -> Primitive:
        target = self._target(callee) if self._decoders else None
        if target in self._decoders:
            return self._decoders[target].decode(values)
        if target and (wrapper := self._wrapper(target)):
            names, call = wrapper
            known = dict(zip(names, values, strict=False))
            # Decoy arguments may come out as NaN. Computing them has no effect, so their values need not be known.
            return self._call(
                child(call, "function"), [self._constants.value(each, known) for each in arguments(call)]
            )
        return UNKNOWN

    def is_decoded(self, node: Node) -> bool:
        return (
            bool(self._arrays) and node.type == "call_expression" and self._decodes(child(node, "function"))
        )

    def is_rotation(self, node: Node) -> bool:
        """A rotation must keep its calls, whose results change as it runs."""
        return any(array.rotation and contains(array.rotation, node) for array in self._arrays)

    def remove_unused(self) -> None:
        """Remove each array, with its decoders, wrappers and aliases, once nothing else refers to any of them."""
        for array in self._arrays:
            helpers = list(array.decoders)
            own = [
                array.binding.declaration,
                *(each.declaration for each in helpers),
                *filter(None, [array.rotation]),
            ]
            remaining = []
            users: dict[NameBinding, int] = {}
            for binding in helpers:
                for use in self._scopes.references(binding):
                    users[binding] = users.get(binding, 0) + 1
                    if any(contains(each, use) for each in own):
                        continue
                    if (helper := self._helper_around(use)) is None:
                        remaining.append(use)
                    elif helper not in users:
                        users[helper] = 0
                        helpers.append(helper)
            wrappers = helpers[len(array.decoders) :]
            for node in [each.declaration for each in wrappers if not (remaining and users[each])] + own * (
                not remaining
            ):
                self._edits.remove(node)
                self._edits.counts["helpers removed"] += 1
            for use in remaining:
                self._edits.leave(
                    call_of(use) or parent(use), "encoded string", "Its arguments are not known constants."
                )

    def _helper_around(self, use: Node) -> NameBinding | None:
        """The alias or wrapper in whose declaration a decoder is named."""
        outer = parent(use)
        if outer.type == "variable_declarator":
            name = child(outer, "name")
            binding = self._scopes.resolve(name) if name.type == "identifier" else None
            is_exported = parent(parent(outer)).type == "export_statement"
            return binding if binding and self._scopes.is_fixed(binding) and not is_exported else None
        function = next(
            (each for each in self._script.ancestors(use)[:5] if each.type == "function_declaration"), None
        )
        binding = (
            self._scopes.resolve(child(function, "name"))
            if function and parent(function).type != "export_statement"
            else None
        )
        return binding if binding and self._wrapper(binding) else None
