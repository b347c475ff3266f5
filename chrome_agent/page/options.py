"""The options that a command passes to its page."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from chrome_agent.page.dialogs import DialogMode

Verdicts = Annotated[Literal["auto", "off"], Meta(description="`off` skips reading the page back.")]
Budget = Annotated[int, Meta(ge=0, description="Most characters of `delta`; 0 for no cap.")]
SettleMs = Annotated[
    int, Meta(ge=0, le=3_600_000, description="How long an action's requests are waited for.")
]
OnIntercept = Annotated[
    Literal["dispatch", "guard", "refuse"],
    Meta(
        description="When something covers the target: click anyway, refuse if that is a control, or refuse."
    ),
]
DialogPolicy = Annotated[DialogMode, Meta(description="How alert, confirm and prompt are answered.")]
DialogText = Annotated[str, Meta(description="What a prompt is answered with.")]


class PageOptions(msgspec.Struct, frozen=True, kw_only=True):
    verdict: Verdicts = "auto"
    budget: Budget = 1200
    settle_ms: SettleMs = 3000
    on_intercept: OnIntercept = "dispatch"
    dialog: DialogPolicy = "accept"
    dialog_text: DialogText | None = None
    ignore_https_errors: Annotated[bool, Meta(description="Load pages whose certificate is not trusted.")] = (
        False
    )
    stealth: Annotated[bool, Meta(description="Leave out the usual signs of automation.")] = False
