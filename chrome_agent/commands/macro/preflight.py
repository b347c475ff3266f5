"""Validation of a macro and its parameters before its first step runs."""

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
    # Each step's request with secrets redacted, for reports.
    redacted_requests: list[Json]
    # The value of each parameter that is no secret.
    values: dict[str, str]


def check_macro(macro: Macro, context: CommandContext) -> None:
    """Validate the macro without values for its parameters."""
    binding.validated_params(macro)
    for index, step in enumerate(macro.steps):
        with binding.errors_in_step(macro, index):
            for request in _step_requests(step):
                try:
                    _validate_request(request, context)
                except Failure as failure:
                    # Without its value, a parameter may not look like a key name or a URL.
                    if not any(
                        placeholders.placeholder_for(each) in failure.error
                        for each in placeholders.used_names(request)
                    ):
                        raise


async def prepare_macro(macro: Macro, variables: dict[str, str], context: CommandContext) -> PreparedMacro:
    params = binding.validated_params(macro)
    secret_names = {name for name, param in params.items() if param.secret}
    context.engine.secrets.add(
        variables[name]
        for name in secret_names & variables.keys()
        if not variables[name].startswith(placeholders.SOURCE_PREFIXES)
    )
    values = binding.resolve_values(macro.name, params, variables)
    plain_values = {name: value for name, value in values.items() if name not in secret_names}
    prepared, may_have_written_files = PreparedMacro([], [], plain_values), False
    for index, step in enumerate(macro.steps):
        with binding.errors_in_step(macro, index):
            bound_step = binding.bind_step(step, values, secret_names)
            for request in _step_requests(bound_step):
                _validate_request(request, context)
            await _check_env_secrets(bound_step.do, context)
            if bound_step.do["cmd"] == "upload" and not may_have_written_files:
                _check_files_exist(bound_step.do["files"], context)
            may_have_written_files |= commands()[bound_step.do["cmd"]].writes_files
            prepared.steps.append(bound_step)
            prepared.redacted_requests.append(
                placeholders.substitute(step.do, values | dict.fromkeys(secret_names, REDACTED))
            )
    return prepared


def _step_requests(step: Step) -> list[Json]:
    return [
        *binding.candidate_requests(step),
        *(request for _, _, request in guards.page_assertions(step.expect)),
    ]


def _validate_request(request: Json, context: CommandContext) -> None:
    """Validate a step's request, and replace an alias in it with the command's name."""
    if command := lookup_command(str(request.get("cmd"))):
        if command.has_steps:
            raise Failure(
                "bad_request", f"A step cannot be a {command.name}.", "Run several macros from a batch."
            )
        request["cmd"] = command.name
    context.engine.validate(request)


async def _check_env_secrets(request: Json, context: CommandContext) -> None:
    """Fail early on a missing env: secret. A vault is only read at its step, since one-time codes expire."""
    for field in (request, *placeholders.form_fields(request)):
        if str(field.get("value_from")).startswith("env:"):
            await context.fetch_secret(field["value_from"])


def _check_files_exist(names: str | list[str], context: CommandContext) -> None:
    for path in map(context.resolve_path, [names] if isinstance(names, str) else names):
        if not path.exists():
            raise Failure("not_found", f"There is no file {path}.", "Check its path.")
