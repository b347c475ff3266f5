"""Notes each step of a run that has a report: when it began, the page before its input, and its late outcomes."""

from contextlib import suppress

from chrome_agent.commands.base.context import CommandContext
from chrome_agent.engine.hooks.base import Hook
from chrome_agent.errors import Failure
from chrome_agent.macros.history import InternalRequest
from chrome_agent.macros.run_trace import CommandTrace
from chrome_agent.page.frame import Element
from chrome_agent.types import Json

_MAX_PICTURE_S = 3.0


class RunTraceHook(Hook):
    async def before_page_handler(self, context: CommandContext) -> None:
        run = context.parent and context.parent.enclosing_trace
        if not run or isinstance(context.raw, InternalRequest):
            return
        page_context = context.page_context
        command = CommandTrace(
            page=context.settings.page, acts=context.command.acts or context.command.navigates
        )
        run.commands.append(command)
        run.by_serial[page_context.serial] = command

        async def take_picture(target: Element | None) -> None:
            from chrome_agent.commands.base import page_evidence

            # A command of several actions is shown as it was before the first.
            page_context.before_input = None
            with suppress(Failure):
                context.engine.check_page(context, context.page)
                timeout_s = min(page_context.time_left / 4, _MAX_PICTURE_S)
                marks: list[page_evidence.Mark] = [("target", target)] if target else []
                run.add_picture(command, await page_evidence.take_picture(context.page, marks, timeout_s))

        if run.takes_pictures:
            page_context.before_input = take_picture

    async def after_command(self, context: CommandContext, reply: Json) -> None:
        if "late" in reply and context.has_page and (run := context.enclosing_trace):
            for serial, late in zip(context.page_context.late_serials, reply["late"], strict=False):
                if command := run.by_serial.get(serial):
                    command.late.append(late)
                    run.corrected.append(command)
