"""Holding a value to a JSON Schema."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING, Annotated, Any

from msgspec import Meta

from chrome_agent.commands.base.patterns import regex_matcher
from chrome_agent.errors import Failure

if TYPE_CHECKING:
    from jsonschema import ValidationError

Schema = Annotated[dict[str, Any], Meta(description="A JSON Schema that the result must fit.")]
_MOST_ERRORS = 20
_IN_MESSAGE = 3


def check_schema(schema: dict[str, Any] | None) -> None:
    if schema is None:
        return
    from jsonschema import SchemaError

    try:
        _dialect(schema).check_schema(schema)
    except SchemaError as error:
        raise _unusable(f"at {error.json_path}, {error.message[:200]}") from None


def validate_result(schema: dict[str, Any] | None, value: Any, scrub: Callable[[str], str] = str) -> None:
    """Raises `schema_mismatch`, with `errors`: [{path, message}]."""
    if schema is None or not (found := validation_errors(schema, value, _MOST_ERRORS + 1, formats=True)):
        return
    errors = [{"path": scrub(each.json_path), "message": _short(scrub(each.message))} for each in found]
    said = "; ".join(f"{each['path']}: {each['message']}" for each in errors[:_IN_MESSAGE])
    more = len(errors) - _IN_MESSAGE
    rest = f"; and {'at least ' * (len(errors) > _MOST_ERRORS)}{more} more" if more > 0 else ""
    raise Failure(
        "schema_mismatch",
        f"The result does not fit the schema. {said}{rest}.",
        "The command did run. See errors, then correct the schema or what is read.",
        errors=errors[:_MOST_ERRORS],
    )


def validation_errors(
    schema: dict[str, Any], value: Any, most: int, *, formats: bool
) -> "list[ValidationError]":
    """Fetches nothing, and runs patterns under the time limit."""
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    dialect = _time_limited(_dialect(schema))
    # With a registry of its own, the validator fetches no remote $ref.
    validator = dialect(
        schema, registry=Registry(), format_checker=dialect.FORMAT_CHECKER if formats else None
    )
    try:
        return list(islice(validator.iter_errors(value), most))
    except Unresolvable as error:
        raise _unusable(f"its $ref {error.ref[:200]!r} is not inside it") from None
    except RecursionError:
        raise _unusable("it refers to itself without end") from None


def _short(message: str) -> str:
    """A message quotes the whole value first, and says what is wrong last."""
    return message if len(message) <= 240 else f"{message[:100]} … {message[-130:]}"


def _dialect(schema: dict[str, Any]) -> Any:
    from jsonschema import Draft202012Validator, validators

    if not isinstance(schema.get("$schema", ""), str):
        raise _unusable("its $schema is not a string")
    return validators.validator_for(schema, Draft202012Validator)


@cache
def _time_limited(dialect: Any) -> Any:
    from jsonschema import ValidationError, validators

    def pattern(_: object, wanted: str, value: object, __: object) -> Iterator[ValidationError]:
        if isinstance(value, str) and not regex_matcher(wanted)(value):
            yield ValidationError(f"{value!r} does not match {wanted!r}")

    def named(patterns: Iterable[str], value: object) -> list[tuple[str, str]]:
        keys = value if isinstance(value, dict) else {}
        return [(wanted, key) for wanted in patterns for key in filter(regex_matcher(wanted), keys)]

    def pattern_properties(validator: Any, rules: Any, value: Any, _: object) -> Iterator[ValidationError]:
        for wanted, key in named(rules, value):
            yield from validator.descend(value[key], rules[wanted], path=key, schema_path=wanted)

    def spelled_out(keyword: str) -> Callable[..., Any]:
        """These keywords run their schema's patterns again, so they are given the names that matched."""

        def check(validator: Any, rule: object, value: object, schema: Any) -> Any:
            rest = dict(schema)
            matched = {key: True for _, key in named(rest.pop("patternProperties", ()), value)}
            rest["properties"] = matched | rest.get("properties", {})
            return dialect.VALIDATORS[keyword](validator, rule, value, rest)

        return check

    def evolve(self: Any, **changes: Any) -> Any:
        """A part with a $schema would bring in that dialect's own, unlimited patterns."""
        if isinstance(part := changes.get("schema", self.schema), dict):
            changes["schema"] = {key: each for key, each in part.items() if key != "$schema"}
        return plain_evolve(self, **changes)

    others = {"additionalProperties", "unevaluatedProperties"} & dialect.VALIDATORS.keys()
    keywords = {"pattern": pattern, "patternProperties": pattern_properties}
    extend: Any = validators.extend
    limited = extend(dialect, keywords | {each: spelled_out(each) for each in others})
    plain_evolve, limited.evolve = limited.evolve, evolve
    return limited


def _unusable(why: str) -> Failure:
    return Failure(
        "bad_request", f"The schema cannot be used: {why}.", "Give a valid, self-contained JSON Schema."
    )
