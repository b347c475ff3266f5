"""The request and the reply of `macro`."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from chrome_agent.commands.base.declaration import CommandRequest
from chrome_agent.commands.base.run_reports import HtmlReport, Junit, RunReply
from chrome_agent.errors import Failure
from chrome_agent.macros import library
from chrome_agent.macros.format import Macro
from chrome_agent.macros.recording import OmittedCommand
from chrome_agent.types import Json

Action = Literal["record", "run", "list", "show", "check", "remove", "history", "export"]
_KEYS_BY_ACTION: dict[str, tuple[str, ...]] = {
    "record": ("name", "start", "from_recording", "params", "keep"),
    "run": ("name", "vars", "repair", "junit", "report"),
    "export": ("name", "to", "out", "vars"),
    "check": ("name", "vars"),
    "show": ("name",),
    "remove": ("name",),
    "list": (),
    "history": ("from_recording",),
}


class MacroRequest(CommandRequest, frozen=True, kw_only=True):
    """Keep a task that worked as a macro, and run it again under guards.

    record takes the last goto and the actions, waits and assertions after it; history numbers them.
    run stops at the first step where the page disagrees. check finds what is wrong with a file or its
    vars, with no browser. export gives it as a pytest test.
    """

    action: Annotated[Action, Meta(description="What to do.")] = "record"
    name: Annotated[str, Meta(description="A stored macro's name, or the path of a .json file.")] | None = (
        None
    )
    start: Annotated[int, Meta(ge=0, description="record: begin at this entry of the history.")] | None = (
        msgspec.field(default=None, name="from")
    )
    from_recording: Annotated[str, Meta(description="record: read this recording instead.")] | None = None
    params: (
        Annotated[dict[str, str], Meta(description="record: each parameter, and the text that it replaces.")]
        | None
    ) = None
    keep: (
        Annotated[tuple[str, ...], Meta(description="record: also keep this command, such as text.")] | None
    ) = None
    vars: (
        Annotated[
            dict[str, str | int | float | bool],
            Meta(
                description="run: each parameter's value; a secret may be env:NAME or bitwarden:HOST:FIELD."
            ),
        ]
        | None
    ) = None
    repair: (
        Annotated[
            bool,
            Meta(description="run: try the successor of a target that is gone; save it if the guards hold."),
        ]
        | None
    ) = None
    to: Annotated[Literal["pytest"], Meta(description="export: the kind of test.")] | None = None
    out: Annotated[str, Meta(description="export: write the test to this file.")] | None = None
    junit: Junit | None = None
    report: HtmlReport | None = None

    def check(self) -> None:
        allowed = _KEYS_BY_ACTION[self.action]
        for field in msgspec.structs.fields(self)[1:]:
            if getattr(self, field.name) is not None and field.name not in allowed:
                actions = " and ".join(
                    action for action, keys in _KEYS_BY_ACTION.items() if field.name in keys
                )
                raise Failure(
                    "bad_request",
                    f"macro {self.action} takes no `{field.encode_name}`.",
                    f"It is for macro {actions}.",
                )
        if "name" in allowed and not self.name:
            raise Failure(
                "bad_request", f"macro {self.action} needs `name`.", "macro list shows the stored ones."
            )

    def vars_as_text(self) -> dict[str, str]:
        return {
            key: value if isinstance(value, str) else msgspec.json.encode(value).decode()
            for key, value in (self.vars or {}).items()
        }


class MacroReply(RunReply):
    # The macro's name; for show, the macro itself.
    macro: str | Macro | None = None
    message: str | None = None
    path: str | None = None
    # For run, the steps that passed; otherwise the number of steps.
    steps: list[Json] | int | None = None
    unguarded_steps: int | None = None
    params: list[str] | None = None
    runs: int | None = None
    held: int | None = None
    macros: list[library.MacroSummary] | None = None
    entries: list[Json] | None = None
    # Set by record.
    started_at: int | None = None
    replaced: bool = False
    dropped: list[OmittedCommand] | None = None
    refused: list[OmittedCommand] | None = None
    # Set by export, unless the test went to a file.
    source: str | None = None
    # Set by run.
    steps_run: int | None = None
    # The replies of the steps that only read, each with its `step` index.
    output: list[Json] = []
    # The steps whose new target was written to the file.
    repaired: list[int] = []
    # The control that has most likely taken the place of the stopped step's target.
    successor: dict[str, str] | None = None
    stopped_by: Literal["guard", "error"] | None = None
    cmd: str | None = None
    guard: str | None = None
    expected: Any = msgspec.UNSET
    observed: Any = msgspec.UNSET
    # The reply of the step that stopped the run.
    reply: Json | None = None
