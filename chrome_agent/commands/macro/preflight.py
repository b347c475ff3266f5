"""Everything about a macro that can be refused before its first step."""

from typing import NamedTuple

from chrome_agent.commands.base.context import CommandContext
from chrome_agent.commands.base.declaration import commands, lookup_command
from chrome_agent.errors import Failure
from chrome_agent.macros import binding, guards, placeholders
from chrome_agent.macros.format import Macro, Step
from chrome_agent.secrets.redaction import REDACTED
from chrome_agent.types import Json


class PreparedMacro(NamedTuple):
    steps: list[Step]
    # Their requests, as a report may show them.
    shown: list[Json]


def check_macro(macro: Macro, context: CommandContext) -> None:
    """The file alone, with no values for its parameters."""
    binding.validated_params(macro)
    for at, step in enumerate(macro.steps):
        with binding.errors_in_step(macro, at):
            for request in _requests(step):
                try:
                    _validate(request, context)
                except Failure as failure:
                    # Without its value, a parameter may not look like a key name or a URL.
                    if not any(
                        placeholders.placeholder_for(each) in failure.error
                        for each in placeholders.used_names(request)
                    ):
                        raise


async def prepare_macro(macro: Macro, given: dict[str, str], context: CommandContext) -> PreparedMacro:
    params = binding.validated_params(macro)
    secret = {name for name, param in params.items() if param.secret}
    context.engine.secrets.add(
        given[name]
        for name in secret & given.keys()
        if not given[name].startswith(placeholders.SOURCE_PREFIXES)
    )
    values = binding.resolve_values(macro.name, params, given)
    prepared, after_writing = PreparedMacro([], []), False
    for at, step in enumerate(macro.steps):
        with binding.errors_in_step(macro, at):
            ready = binding.bind_step(step, values, secret)
            for request in _requests(ready):
                _validate(request, context)
            await _check_variables(ready.do, context)
            if ready.do["cmd"] == "upload" and not after_writing:
                _check_files(ready.do["files"], context)
            after_writing |= commands()[ready.do["cmd"]].writes_files
            prepared.steps.append(ready)
            prepared.shown.append(placeholders.substitute(step.do, values | dict.fromkeys(secret, REDACTED)))
    return prepared


def _requests(step: Step) -> list[Json]:
    return [
        *binding.candidate_requests(step),
        *(request for _, _, request in guards.page_assertions(step.expect)),
    ]


def _validate(request: Json, context: CommandContext) -> None:
    """Also puts the command's own name in place of an alias."""
    if known := lookup_command(str(request.get("cmd"))):
        if known.has_steps:
            raise Failure(
                "bad_request", f"A step cannot be a {known.name}.", "Run several macros from a batch."
            )
        request["cmd"] = known.name
    context.engine.validate(request)


async def _check_variables(request: Json, context: CommandContext) -> None:
    """A vault is not asked until its step, since codes expire."""
    for field in (request, *placeholders.form_fields(request)):
        if str(field.get("value_from")).startswith("env:"):
            await context.fetch_secret(field["value_from"])


def _check_files(names: str | list[str], context: CommandContext) -> None:
    for path in map(context.resolve_path, [names] if isinstance(names, str) else names):
        if not path.exists():
            raise Failure("not_found", f"There is no file {path}.", "Check its path.")
