"""Validation of a value against a JSON Schema, with no network access and with time-limited patterns."""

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
_MAX_ERRORS = 20
_ERRORS_IN_MESSAGE = 3


def check_schema(schema: dict[str, Any] | None) -> None:
    if schema is None:
        return
    from jsonschema import SchemaError

    try:
        _dialect(schema).check_schema(schema)
    except SchemaError as error:
        raise _invalid_schema_error(f"at {error.json_path}, {error.message[:200]}") from None


def validate_result(schema: dict[str, Any] | None, value: Any, scrub: Callable[[str], str] = str) -> None:
    """Raises `schema_mismatch`, with `errors`: [{path, message}]."""
    if schema is None or not (found := validation_errors(schema, value, _MAX_ERRORS + 1, formats=True)):
        return
    errors = [{"path": scrub(each.json_path), "message": _shorten(scrub(each.message))} for each in found]
    summary = "; ".join(f"{each['path']}: {each['message']}" for each in errors[:_ERRORS_IN_MESSAGE])
    more = len(errors) - _ERRORS_IN_MESSAGE
    rest = f"; and {'at least ' * (len(errors) > _MAX_ERRORS)}{more} more" if more > 0 else ""
    raise Failure(
        "schema_mismatch",
        f"The result does not fit the schema. {summary}{rest}.",
        "The command did run. See errors, then correct the schema or what is read.",
        errors=errors[:_MAX_ERRORS],
    )


def validation_errors(
    schema: dict[str, Any], value: Any, limit: int, *, formats: bool
) -> "list[ValidationError]":
    """Up to `limit` errors. No remote $ref is fetched, and patterns run under a time limit."""
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    dialect = _with_regex_timeout(_dialect(schema))
    # With a registry of its own, the validator fetches no remote $ref.
    validator = dialect(
        schema, registry=Registry(), format_checker=dialect.FORMAT_CHECKER if formats else None
    )
    try:
        return list(islice(validator.iter_errors(value), limit))
    except Unresolvable as error:
        raise _invalid_schema_error(f"its $ref {error.ref[:200]!r} is not inside it") from None
    except RecursionError:
        raise _invalid_schema_error("it refers to itself without end") from None


def _shorten(message: str) -> str:
    """Cut out the middle: jsonschema quotes the whole value first and says what is wrong last."""
    return message if len(message) <= 240 else f"{message[:100]} … {message[-130:]}"


def _dialect(schema: dict[str, Any]) -> Any:
    from jsonschema import Draft202012Validator, validators

    if not isinstance(schema.get("$schema", ""), str):
        raise _invalid_schema_error("its $schema is not a string")
    return validators.validator_for(schema, Draft202012Validator)


@cache
def _with_regex_timeout(dialect: Any) -> Any:
    from jsonschema import ValidationError, validators

    def pattern(_: object, regex: str, value: object, __: object) -> Iterator[ValidationError]:
        if isinstance(value, str) and not regex_matcher(regex)(value):
            yield ValidationError(f"{value!r} does not match {regex!r}")

    def matching_keys(patterns: Iterable[str], value: object) -> list[tuple[str, str]]:
        keys = value if isinstance(value, dict) else {}
        return [(regex, key) for regex in patterns for key in filter(regex_matcher(regex), keys)]

    def pattern_properties(validator: Any, rules: Any, value: Any, _: object) -> Iterator[ValidationError]:
        for regex, key in matching_keys(rules, value):
            yield from validator.descend(value[key], rules[regex], path=key, schema_path=regex)

    def with_matched_properties(keyword: str) -> Callable[..., Any]:
        """The keyword would rerun patternProperties with no time limit, so pass it the matched names instead."""

        def check(validator: Any, rule: object, value: object, schema: Any) -> Any:
            rest = dict(schema)
            matched = {key: True for _, key in matching_keys(rest.pop("patternProperties", ()), value)}
            rest["properties"] = matched | rest.get("properties", {})
            return dialect.VALIDATORS[keyword](validator, rule, value, rest)

        return check

    def evolve(self: Any, **changes: Any) -> Any:
        """Drop a subschema's $schema, which would switch to a validator with no time limit on patterns."""
        if isinstance(subschema := changes.get("schema", self.schema), dict):
            changes["schema"] = {key: each for key, each in subschema.items() if key != "$schema"}
        return original_evolve(self, **changes)

    dependent_keywords = {"additionalProperties", "unevaluatedProperties"} & dialect.VALIDATORS.keys()
    keywords = {"pattern": pattern, "patternProperties": pattern_properties}
    extend: Any = validators.extend
    limited = extend(dialect, keywords | {each: with_matched_properties(each) for each in dependent_keywords})
    original_evolve, limited.evolve = limited.evolve, evolve
    return limited


def _invalid_schema_error(reason: str) -> Failure:
    return Failure(
        "bad_request", f"The schema cannot be used: {reason}.", "Give a valid, self-contained JSON Schema."
    )
