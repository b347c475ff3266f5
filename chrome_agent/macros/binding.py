"""Validating a macro, and substituting parameter values into its steps."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import msgspec

from chrome_agent.errors import Failure, nearest
from chrome_agent.macros import placeholders
from chrome_agent.macros.format import TARGET_KEYS, Guards, Macro, Param, Step
from chrome_agent.macros.locators import uid_fields
from chrome_agent.types import Json


@contextmanager
def errors_in_step(macro: Macro, index: int) -> Iterator[None]:
    try:
        yield
    except Failure as failure:
        failure.error = f"Step {index} of macro {macro.name!r}: {failure.error} Nothing was run."
        raise


def validated_params(macro: Macro) -> dict[str, Param]:
    """The macro's parameters. Refuses a macro that is invalid whatever values it is given."""
    params = dict(macro.params)
    for name, param in params.items():
        if param.secret and param.default and not param.default.startswith(placeholders.SOURCE_PREFIXES):
            raise Failure(
                "bad_request",
                f"The secret parameter {name} of macro {macro.name!r} has its value in the file.",
                "Remove the default, or make it a source such as env:NAME.",
            )
    for index, step in enumerate(macro.steps):
        with errors_in_step(macro, index):
            _check_targets(step)
            parts = [
                step.do,
                msgspec.to_builtins(step.expect),
                {"known_errors": step.known_errors},
                *step.fallbacks,
            ]
            for name in (name for part in parts for name in placeholders.used_names(part)):
                # The Rust tool substitutes any name that it is given.
                if name not in params and macro.version is not None:
                    raise Failure(
                        "bad_request",
                        f"{placeholders.placeholder_for(name)} is not among its params.",
                        f"Declare it, or write {placeholders.placeholder_for('!' + name)} for that very text.",
                    )
                params.setdefault(name, Param())
    return params


def resolve_values(name: str, params: Mapping[str, Param], supplied: Mapping[str, str]) -> dict[str, str]:
    for key in supplied:
        if key not in params:
            suggestion = nearest(key, params)
            hint = f"Did you mean {suggestion}?" if suggestion else f"It takes {', '.join(params) or 'none'}."
            raise Failure("bad_request", f"Macro {name!r} has no parameter {key[:80]!r}.", hint)
    defaults = {key: param.default for key, param in params.items() if isinstance(param.default, str)}
    values = {key: "" for key, param in params.items() if not param.required} | defaults | dict(supplied)
    if missing := [key for key in params if key not in values]:
        flags = " ".join(f"--var {key}={'env:NAME' if params[key].secret else 'VALUE'}" for key in missing)
        raise Failure(
            "bad_request",
            f"Macro {name!r} needs {', '.join(missing)}. Nothing was run.",
            f"Give {'it' if len(missing) == 1 else 'them'} in vars, or as {flags}.",
        )
    return values


def bind_step(step: Step, values: Mapping[str, str], secret_names: set[str]) -> Step:
    guards = placeholders.substitute(msgspec.to_builtins(step.expect), values, secret_names)
    try:
        expect = msgspec.convert(guards, Guards)
    except msgspec.ValidationError:
        raise Failure(
            "bad_request", "A parameter leaves a guard empty, so it could not fail.", "Give it a value."
        ) from None
    errors = placeholders.substitute({"known_errors": step.known_errors}, values, secret_names)
    return msgspec.structs.replace(
        step,
        known_errors=errors["known_errors"],
        do=placeholders.substitute(step.do, values, secret_names),
        expect=expect,
        fallbacks=[placeholders.substitute(each, values, secret_names) for each in step.fallbacks],
    )


def candidate_requests(step: Step) -> list[Json]:
    """The step's request, then the same with each fallback as its target."""
    without_target = {key: value for key, value in step.do.items() if key not in TARGET_KEYS}
    return [step.do, *(without_target | fallback for fallback in step.fallbacks)]


def _check_targets(step: Step) -> None:
    for fallback in step.fallbacks:
        if not fallback or not fallback.keys() <= set(TARGET_KEYS):
            raise Failure("bad_request", "A fallback is not a target.", "Give selector, or role with name.")
    if any(uid_fields(request) for request in candidate_requests(step)):
        raise Failure(
            "bad_request",
            "It holds a uid, which names a node of one visit only.",
            "Aim it by selector, or by role and name.",
        )
