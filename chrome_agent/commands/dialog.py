"""The `dialog` command, which accepts or dismisses an open JavaScript dialog."""

from typing import Annotated, Literal

from msgspec import Meta

from chrome_agent.actions.gestures.dialog import answer_dialog
from chrome_agent.commands.base.common import SnapshotOptionRequest, snapshot_if_requested
from chrome_agent.commands.base.context import CommandContext
from chrome_agent.commands.base.declaration import CliSpec, command
from chrome_agent.types import Json
from chrome_agent.verdict.report import ActionReport


class DialogRequest(SnapshotOptionRequest, frozen=True, kw_only=True):
    """Answer a dialog that --dialog manual left open."""

    action: Annotated[Literal["accept", "dismiss"], Meta(description="OK or Cancel.")]
    text: Annotated[str, Meta(description="The answer to a prompt.")] | None = None

    def traits(self) -> Json:
        return {"allowed_when_read_only": self.action == "dismiss"}


@command(
    "dialog", CliSpec('dialog accept "Ada"', ("action", "text")), group="Act", acts=True, during_dialog=True
)
async def dialog(request: DialogRequest, context: CommandContext) -> ActionReport:
    text = context.settings.dialog_text if request.text is None else request.text
    # Answering one dialog by hand must not auto-accept the next, so default to manual.
    context.page.dialogs.policy = context.envelope.dialog or "manual"
    report = await answer_dialog(context.page_context, request.action == "accept", text)
    report.snapshot = await snapshot_if_requested(request, context)
    return report
