"""macro."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import msgspec
from msgspec import Meta

from chrome_agent.cdp.connection import Json
from chrome_agent.commands import sources
from chrome_agent.commands.context import Context
from chrome_agent.commands.declare import Cli, Request, Shell, command, commands, named
from chrome_agent.commands.reports import HtmlReport, Junit, Reports
from chrome_agent.errors import Code, Failure, nearest
from chrome_agent.macros import library, placeholders, recording
from chrome_agent.macros.concealing import Names
from chrome_agent.macros.format import Macro, Step
from chrome_agent.macros.history import History, history_of
from chrome_agent.page.secrets import REDACTED
from chrome_agent.verdict.evidence import Part

if TYPE_CHECKING:
    from chrome_agent.macros.recording import Entry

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
# Failures that say nothing about whether a macro still fits its site.
_NOT_COUNTED = ("browser_unavailable", "busy", "denied")


class MacroRequest(Request, frozen=True, kw_only=True):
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


class LeftOut(Part):
    index: int
    cmd: str
    reason: str


class MacroReply(Part):
    ok: bool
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
    macros: list[library.Summary] | None = None
    entries: list[Json] | None = None
    # record
    started_at: int | None = None
    replaced: bool = False
    dropped: list[LeftOut] | None = None
    refused: list[LeftOut] | None = None
    # run
    steps_run: int | None = None
    # The replies of its reads, each with its `step`.
    output: list[Json] = []
    stopped_at: int | None = None
    stopped_by: Literal["guard", "error"] | None = None
    cmd: str | None = None
    guard: str | None = None
    expected: Any = msgspec.UNSET
    observed: Any = msgspec.UNSET
    # What the step that stopped it answered.
    reply: Json | None = None
    code: Code | None = None
    error: str | None = None
    hint: str | None = None
    junit: str | None = None
    report: str | None = None
    warnings: list[str] = []


class _Flags(Part):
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
    from chrome_agent.macros.wording import text

    return text(arguments.get("action", "record"), reply)


@command(
    "macro",
    Cli("macro run order --var email=ada@example.com", ("action", "name"), (), _Flags, _adapt, _show),
    group="Automate",
    needs="nothing",
    writes_files=True,
    has_steps=True,
)
async def macro(request: MacroRequest, context: Context) -> MacroReply:
    if request.action == "list":
        return MacroReply(ok=True, macros=library.summaries())
    if request.action == "history":
        return _list_history(request, context)
    name = request.name or ""
    path = context.path(name) if library.is_path(name) else library.path_of(name)
    if request.action == "record":
        return await _record(request, context, path)
    if request.action == "remove":
        library.remove(path)
        return MacroReply(ok=True, macro=path.stem, path=str(path), message=f"Removed {path}")
    found = library.load(path)
    if request.action == "run":
        return await _run(request, context, path, found)
    counts = library.summary(path)
    reply = MacroReply(ok=True, macro=found, path=str(path), runs=counts.runs, held=counts.held)
    if request.action == "check":
        await _prepared(found, None if request.vars is None else request.given(), context)
        reply.macro, reply.steps, reply.params = found.name, len(found.steps), list(found.params)
        reply.unguarded_steps = found.unguarded_steps
    return reply


def _history(context: Context) -> History:
    return history_of(context.engine, context.settings.browser, context.engine.secrets, context.client.front)


def _entries(request: MacroRequest, context: Context) -> "tuple[dict[int, Entry], Names]":
    if request.from_recording is None:
        first, entries = _history(context).entries()
        return dict(enumerate(entries, first)), _history(context).names
    names, entries = Names(), recording.read(context.path(request.from_recording))
    return dict(enumerate(recording.without_secrets(entries, names, context.engine.secrets))), names


def _list_history(request: MacroRequest, context: Context) -> MacroReply:
    from chrome_agent.macros.concealing import scrubbed
    from chrome_agent.macros.distil import replayable
    from chrome_agent.macros.outcome import describe

    entries = [
        {
            "index": index,
            "page": entry.page,
            "do": describe(scrubbed(replayable(entry), context.engine.secrets)),
            "outcome": entry.response.get("code") or entry.response.get("verdict") or "ok",
        }
        for index, entry in _entries(request, context)[0].items()
    ]
    return MacroReply(ok=True, entries=entries)


async def _record(request: MacroRequest, context: Context, path: Path) -> MacroReply:
    from chrome_agent.macros.distil import Distiller

    keep = []
    for name in (name for each in request.keep or () for name in each.split(",")):
        if not (known := named(name)) or known.has_steps:
            close = nearest(name, commands())
            hint = f"Did you mean {close}?" if close and not known else "Name a command such as text or eval."
            raise Failure("bad_request", f"{name[:80]!r} cannot be kept as a step.", hint)
        keep.append(known.name)
    entries, names = _entries(request, context)
    distiller = Distiller(
        identify=lambda name: (found.name, found.acts) if (found := named(name)) else None,
        secrets=context.engine.secrets,
        literals=request.params or {},
        secret_values=names.values,
        keep=keep,
    )
    page = None if request.from_recording else context.settings.page
    made = distiller.distil(path.stem, entries, request.start, page)
    await _prepared(made, None, context)
    return MacroReply(
        ok=True,
        macro=made.name,
        path=str(path),
        replaced=await library.save(path, made),
        steps=len(made.steps),
        unguarded_steps=made.unguarded_steps,
        params=list(made.params),
        started_at=distiller.started_at,
        dropped=msgspec.convert(distiller.dropped, list[LeftOut], from_attributes=True),
        refused=msgspec.convert(distiller.refused, list[LeftOut], from_attributes=True),
    )


async def _prepared(
    found: Macro, given: dict[str, str] | None, context: Context
) -> tuple[list[Step], list[Json]]:
    """The steps ready to run, and their requests as a report may show them. With nothing given, checks the file."""
    from chrome_agent.macros import binding, guards

    params = binding.parameters(found)
    secret = {name for name, param in params.items() if param.secret}
    context.engine.secrets.add(
        value
        for name, value in (given or {}).items()
        if name in secret and not value.startswith(placeholders.SOURCES)
    )
    values = {} if given is None else binding.values(found.name, params, given)
    steps, shown = [], []
    for at, step in enumerate(found.steps):
        with binding.in_step(found, at):
            ready = step if given is None else binding.bound(step, values, secret)
            checks = [request for _, _, request in guards.assertions(ready.expect)]
            for each in (*binding.attempts(ready), *checks):
                _validate(each, context, unbound=given is None)
            steps.append(ready)
            if given is not None:
                await _check_supplies(ready.do, steps[:-1], context)
                shown.append(placeholders.filled(step.do, values | dict.fromkeys(secret, REDACTED)))
    return steps, shown


async def _check_supplies(request: Json, earlier: list[Step], context: Context) -> None:
    """What a step takes from outside the page. A vault is not asked until its step, since codes expire."""
    for field in (request, *placeholders.form_fields(request)):
        if str(field.get("value_from")).startswith("env:"):
            await sources.fetch(field["value_from"], context)
    if request["cmd"] == "upload" and not any(commands()[step.do["cmd"]].writes_files for step in earlier):
        for name in [request["files"]] if isinstance(request["files"], str) else request["files"]:
            if not context.path(name).exists():
                raise Failure("not_found", f"There is no file {context.path(name)}.", "Check its path.")


def _validate(request: Json, context: Context, *, unbound: bool) -> None:
    known = named(str(request.get("cmd")))
    if known and known.has_steps:
        raise Failure("bad_request", f"A step cannot be a {known.name}.", "Run several macros from a batch.")
    if known and request["cmd"] != known.name:
        request["cmd"] = known.name
    try:
        context.engine.validate(request)
    except Failure as failure:
        # Without its value, a parameter may not look like a key name or a URL.
        if not (
            unbound
            and any(placeholders.written(name) in failure.error for name in placeholders.used(request))
        ):
            raise


async def _run(request: MacroRequest, context: Context, path: Path, found: Macro) -> MacroReply:
    from chrome_agent.macros import wording
    from chrome_agent.macros.running import Run

    steps, shown = await _prepared(found, request.given(), context)
    reports = Reports(context, request.junit, request.report)
    run = Run(context.run, context.settings.page, context.settings.timeout)
    # A frame that the caller has bound is not the macro's, and the other way round.
    callers, context.client.frames = context.client.frames, {}
    try:
        await run.through(steps)
    finally:
        context.client.frames = callers

    reply = MacroReply(**wording.result(found, run, reads=lambda name: not commands()[name].acts))
    if reply.code not in _NOT_COUNTED:
        try:
            await library.count_run(path, found, run.stopped_at)
        except (Failure, OSError) as error:
            reply.warnings.append(f"The run was not counted. {error}")
    if reports:
        rows = wording.rows(run, steps, shown, context.engine.secrets)
        if run.stopped_at is not None:
            rows[run.stopped_at].picture = await reports.picture(run.ran[run.stopped_at].page)
        reply.warnings += await reports.write("macro", found.name, rows, run.ran[-1].page)
        reply.junit, reply.report = reports.written
    return reply
