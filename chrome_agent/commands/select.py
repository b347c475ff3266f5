"""The `select`, `check` and `uncheck` commands."""

from typing import Annotated, Literal

from msgspec import Meta

from chrome_agent.actions.widgets import checkbox as checking
from chrome_agent.actions.widgets import select as selecting
from chrome_agent.commands.base.common import TargetedActionRequest, run_gesture
from chrome_agent.commands.base.context import CommandContext
from chrome_agent.commands.base.declaration import CliSpec, command
from chrome_agent.verdict.report import ActionReport


class SelectRequest(TargetedActionRequest, frozen=True, kw_only=True):
    """Choose an option, and read it back.

    The target may be a <select>, or a listbox, dropdown or autocomplete, which is opened or typed into.
    """

    value: Annotated[str | list[str], Meta(description="An option's value or label; a list for several.")]
    by: Annotated[Literal["value", "label"], Meta(description="Match only this.")] | None = None


@command("select", CliSpec('select --uid n30 "Norway"', ("value",)), group="Act", acts=True)
async def select(request: SelectRequest, context: CommandContext) -> ActionReport:
    return await run_gesture(
        request,
        context,
        await selecting.select_gesture(context.page_context, request, request.value, request.by),
    )


class CheckRequest(TargetedActionRequest, frozen=True, kw_only=True):
    """Turn a checkbox, radio button or switch on, unless it is."""


class UncheckRequest(TargetedActionRequest, frozen=True, kw_only=True):
    """Turn a checkbox or switch off, unless it is."""


@command("check", CliSpec("check n14", ("uid",)), group="Act", acts=True)
async def check(request: CheckRequest, context: CommandContext) -> ActionReport:
    return await run_gesture(request, context, checking.SetChecked(request, True))


@command("uncheck", CliSpec("uncheck n14", ("uid",)), group="Act", acts=True)
async def uncheck(request: UncheckRequest, context: CommandContext) -> ActionReport:
    return await run_gesture(request, context, checking.SetChecked(request, False))
