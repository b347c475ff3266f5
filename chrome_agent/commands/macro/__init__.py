"""macro. The modules beside this one are imported only when it runs."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from chrome_agent.commands.base.context import CommandContext
from chrome_agent.commands.base.declaration import CliSpec, CommandRequest, Shell, command
from chrome_agent.commands.base.run_reports import HtmlReport, Junit, RunReply
from chrome_agent.errors import Failure
from chrome_agent.macros import library
from chrome_agent.macros.format import Macro
from chrome_agent.macros.recording import OmittedCommand
from chrome_agent.types import Json, ReplyModel

Action = Literal["record", "run", "list", "show", "check", "remove", "history"]
_KEYS: dict[str, tuple[str, ...]] = {
    "record": ("name", "start", "from_recording", "params", "keep"),
    "run": ("name", "vars", "junit", "report"),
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
    vars, with no browser.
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
    junit: Junit | None = None
    report: HtmlReport | None = None

    def check(self) -> None:
        taken = _KEYS[self.action]
        for field in msgspec.structs.fields(self)[1:]:
            if getattr(self, field.name) is not None and field.name not in taken:
                users = " and ".join(action for action, keys in _KEYS.items() if field.name in keys)
                raise Failure(
                    "bad_request",
                    f"macro {self.action} takes no `{field.encode_name}`.",
                    f"It is for macro {users}.",
                )
        if "name" in taken and not self.name:
            raise Failure(
                "bad_request", f"macro {self.action} needs `name`.", "macro list shows the stored ones."
            )

    def given(self) -> dict[str, str]:
        return {
            key: value if isinstance(value, str) else msgspec.json.encode(value).decode()
            for key, value in (self.vars or {}).items()
        }


class MacroReply(RunReply):
    # Its name; for show, the macro itself.
    macro: str | Macro | None = None
    message: str | None = None
    path: str | None = None
    # For run, the steps that held; otherwise how many there are.
    steps: list[Json] | int | None = None
    unguarded_steps: int | None = None
    params: list[str] | None = None
    runs: int | None = None
    held: int | None = None
    macros: list[library.MacroSummary] | None = None
    entries: list[Json] | None = None
    # record
    started_at: int | None = None
    replaced: bool = False
    dropped: list[OmittedCommand] | None = None
    refused: list[OmittedCommand] | None = None
    # run
    steps_run: int | None = None
    # The replies of its reads, each with its `step`.
    output: list[Json] = []
    stopped_by: Literal["guard", "error"] | None = None
    cmd: str | None = None
    guard: str | None = None
    expected: Any = msgspec.UNSET
    observed: Any = msgspec.UNSET
    # What the step that stopped it answered.
    reply: Json | None = None


class _MacroFlags(ReplyModel):
    var: Annotated[tuple[str, ...], Meta(description="run: NAME=VALUE, once for each parameter.")] = ()
    param: Annotated[tuple[str, ...], Meta(description="record: NAME=TEXT, once for each parameter.")] = ()


def assignments(words: tuple[str, ...], flag: str) -> dict[str, str]:
    if not all(word.find("=") > 0 for word in words):
        # Not quoted: it may be a password.
        raise Failure("bad_request", f"A {flag} has no name. Nothing was run.", f"Write {flag} NAME=VALUE.")
    return dict(word.split("=", 1) for word in words)


async def _adapt(values: Json, _: Shell) -> Json:
    for flag, key in (("var", "vars"), ("param", "params")):
        if flag in values and isinstance(values.get(key, {}), dict):
            values[key] = values.get(key, {}) | assignments(values.pop(flag), f"--{flag}")
    return {"action": "list" if not values else "record"} | values


def _show(reply: Json, arguments: Json) -> str:
    from chrome_agent.commands.macro.output import text

    return text(arguments.get("action", "record"), reply)


@command(
    "macro",
    CliSpec(
        "macro run order --var email=ada@example.com", ("action", "name"), (), _MacroFlags, _adapt, _show
    ),
    group="Automate",
    needs="nothing",
    writes_files=True,
    has_steps=True,
)
async def macro(request: MacroRequest, context: CommandContext) -> MacroReply:
    from chrome_agent.commands.macro import preflight, record, run

    if request.action == "list":
        return MacroReply(ok=True, macros=library.summaries())
    if request.action == "history":
        return record.history(request, context)
    name = request.name or ""
    path = context.path(name) if library.is_path(name) else library.path_of(name)
    if request.action == "record":
        return await record.record(request, context, path)
    if request.action == "remove":
        library.remove(path)
        return MacroReply(ok=True, macro=path.stem, path=str(path), message=f"Removed {path}")
    found = library.load(path)
    if request.action == "run":
        return await run.run(request, context, path, found)
    counts = library.summary(path)
    reply = MacroReply(ok=True, macro=found, path=str(path), runs=counts.runs, held=counts.held)
    if request.action == "check":
        if request.vars is None:
            preflight.check(found, context)
        else:
            await preflight.prepare(found, request.given(), context)
        reply.macro, reply.steps, reply.params = found.name, len(found.steps), list(found.params)
        reply.unguarded_steps = found.unguarded_steps
    return reply
