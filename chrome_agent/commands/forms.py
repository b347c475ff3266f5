"""The `fill`, `fill_form` and `fill_and_submit` commands."""

import re
from contextlib import suppress
from typing import Annotated

import msgspec
from msgspec import Meta

from chrome_agent.actions.gestures.pointer import Click
from chrome_agent.actions.runner import perform
from chrome_agent.actions.widgets.commit import Commit
from chrome_agent.actions.widgets.fill import fill_gesture
from chrome_agent.actions.widgets.form import FillForm, FormEntry
from chrome_agent.commands.base.common import (
    Secret,
    SnapshotOptionRequest,
    TargetedActionRequest,
    TargetRequest,
    Within,
    add_error_locations,
    run_gesture,
    snapshot_if_requested,
)
from chrome_agent.commands.base.context import CommandContext
from chrome_agent.commands.base.declaration import CliSpec, Shell, command
from chrome_agent.commands.base.wait_conditions import wait_for_any
from chrome_agent.errors import Failure
from chrome_agent.page import reading, targets
from chrome_agent.page.conditions import WaitCondition
from chrome_agent.secrets import sources
from chrome_agent.snapshot.delta import truncate
from chrome_agent.snapshot.uids import is_uid
from chrome_agent.types import Json, ReplyModel
from chrome_agent.verdict.report import ActionReport, extend_report

_MAX_CONTENT_CHARS = 4000
# If filling the fields gives one of these verdicts, the form is not submitted.
_NO_SUBMIT_VERDICTS = ("not_kept", "intercepted", "navigated")
# TARGET=VALUE. An = inside brackets belongs to the selector, and so does the one after a prefix such as `text`.
_ASSIGNMENT = re.compile(
    r"((?:(?:^name|(?:^|(?<=>>)) *(?:css|xpath|text|role|nth|visible|id|data-test(?:-?id)?))=|\[[^\]]*\]|[^=\[])+)=(.*)",
    re.S,
)

CommitKey = Annotated[
    Commit,
    Meta(description="How to finish with a field. `auto` leaves it, unless that would close something."),
]


class FillRequest(TargetedActionRequest, frozen=True, kw_only=True):
    """Set a field, editor, slider, date, code or grid cell, and read it back."""

    value: Annotated[str, Meta(description="The text.")] | None = None
    value_from: sources.ValueFrom | None = None
    secret: Secret = False
    commit: CommitKey = "auto"

    def check(self) -> None:
        super().check()
        sources.check_value_or_source(self.value, self.value_from, "fill")


@command("fill", CliSpec('fill --uid n20 "Ada Lovelace"', ("value",)), group="Act", acts=True)
async def fill(request: FillRequest, context: CommandContext) -> ActionReport:
    text, hosts = request.value or "", None
    if request.value_from is not None:
        text, hosts = await context.fetch_secret(request.value_from)
    gesture = await fill_gesture(
        context.page_context, request, text, secret=request.secret, only_on=hosts or (), commit=request.commit
    )
    return await run_gesture(request, context, gesture)


class FieldValue(TargetRequest, frozen=True, kw_only=True):
    """A target and its value."""

    value: (
        Annotated[str | bool | list[str], Meta(description="Text, an option, or true or false.")] | None
    ) = None
    value_from: sources.ValueFrom | None = None
    secret: Secret | None = None

    def check(self) -> None:
        targets.require_target(self)
        sources.check_value_or_source(self.value, self.value_from, "A field")


FieldValues = Annotated[
    list[FieldValue], Meta(min_length=1, max_length=500, description="Each a target and its value.")
]


class FillFormRequest(SnapshotOptionRequest, frozen=True, kw_only=True):
    """Set several fields, lists and checkboxes, and read them all back."""

    pairs: FieldValues
    commit: CommitKey = "auto"
    within: Within = 0

    def timeout_s(self, timeout: float | None) -> float:
        return super().timeout_s(timeout) + sum(pair.within or self.within for pair in self.pairs)

    def check(self) -> None:
        for pair in self.pairs:
            pair.check()


class FillAndSubmitRequest(SnapshotOptionRequest, frozen=True, kw_only=True):
    """Set several fields and, if all were kept, click the submit button."""

    fields: FieldValues
    submit: Annotated[str | TargetRequest, Meta(description="The button: a selector, or a target.")]
    wait_for: Annotated[str, Meta(description="CSS or text to wait for afterwards.")] | None = None
    commit: CommitKey = "auto"
    within: Within = 0

    def check(self) -> None:
        for pair in self.fields:
            pair.check()
        targets.require_target(self.button())

    def button(self) -> TargetRequest:
        button = TargetRequest(selector=self.submit) if isinstance(self.submit, str) else self.submit
        return msgspec.structs.replace(button, within=button.within or self.within)

    def timeout_s(self, timeout: float | None) -> float:
        waits = sum(pair.within or self.within for pair in self.fields) + self.button().within
        return super().timeout_s(timeout) + waits


class FillAndSubmitReply(ActionReport, kw_only=True):
    submitted: bool
    # The page's text afterwards.
    content: str | None = None


class _FormFlags(ReplyModel):
    assignments: Annotated[
        tuple[str, ...], Meta(description="UID=VALUE, SELECTOR=VALUE or name=NAME=VALUE, one for each field.")
    ] = ()
    value_from: Annotated[
        tuple[str, ...], Meta(description="UID=SOURCE or CSS=SOURCE, for a secret. These are filled last.")
    ] = ()


def _form_cli_spec(example: str, key: str) -> CliSpec:
    """The CLI spec of a form command whose request has its fields under `key`."""

    async def adapt(values: Json, _: Shell) -> Json:
        words = [("value", word) for word in values.pop("assignments", ())]
        words += [("value_from", word) for word in values.pop("value_from", ())]
        for position, (kind, word) in enumerate(words, 1):
            match = _ASSIGNMENT.fullmatch(word)
            if not match:
                raise Failure("bad_request", f"Field {position} has no =.", "Write each as n20=value.")
            name = match[1].removeprefix("name=")
            target = "uid" if is_uid(match[1]) else "selector" if name == match[1] else "name"
            values.setdefault(key, []).append({target: name, kind: match[2]})
        return values

    return CliSpec(example, ("assignments",), flags=_FormFlags, adapt=adapt)


async def _build_form_gesture(
    pairs: list[FieldValue], commit: Commit, within: float, context: CommandContext
) -> FillForm:
    entries = []
    for pair in (msgspec.structs.replace(each, within=each.within or within) for each in pairs):
        if pair.value is None:
            text, hosts = await context.fetch_secret(pair.value_from or "")
            entries.append(FormEntry(pair, text, secret=True, only_on=hosts))
        else:
            entries.append(FormEntry(pair, pair.value, bool(pair.secret)))
    return FillForm(entries, commit)


@command(
    "fill_form", _form_cli_spec("fill-form n20=Ada n30=Norway n14=true", "pairs"), group="Act", acts=True
)
async def fill_form(request: FillFormRequest, context: CommandContext) -> ActionReport:
    return await run_gesture(
        request, context, await _build_form_gesture(request.pairs, request.commit, request.within, context)
    )


@command(
    "fill_and_submit",
    _form_cli_spec('fill-and-submit n20=Ada --submit "form button"', "fields"),
    group="Act",
    acts=True,
)
async def fill_and_submit(request: FillAndSubmitRequest, context: CommandContext) -> FillAndSubmitReply:
    page_context = context.page_context
    button = request.button()
    # A button that is waited for may appear only once the fields are filled.
    if not button.within:
        await targets.locate(page_context, button, "click")
    # What the caller expects is to follow the submit.
    expectation, page_context.expectation = page_context.expectation, None
    filled = await perform(
        page_context, await _build_form_gesture(request.fields, request.commit, request.within, context)
    )
    page_context.expectation = expectation
    all_kept = len(filled.values) == len(request.fields) and all(
        value.verbatim or value.formatted for value in filled.values
    )
    if filled.verdict != "not_checked" and (filled.verdict in _NO_SUBMIT_VERDICTS or not all_kept):
        filled.message += "; not submitted"
        return extend_report(
            filled,
            FillAndSubmitReply,
            submitted=False,
            snapshot=await snapshot_if_requested(request, context),
        )
    values = msgspec.to_builtins(filled.values)
    try:
        report = await perform(page_context, Click(button))
    except Failure as failure:
        failure.error = f"The fields were filled. At the submit: {failure.error}"
        failure.evidence["values"] = values
        raise
    await add_error_locations(report, context)
    report.values, report.dialogs = filled.values, filled.dialogs + report.dialogs
    reply = extend_report(
        report, FillAndSubmitReply, submitted=report.delivery in ("target_hit", "js", "not_probed")
    )
    if report.verdict_reason in ("dialog_open", "page_closed"):
        return reply
    if page_context.frame.detached:
        page_context.frame = context.page.frames.main
    if request.wait_for and reply.submitted and report.verdict_reason != "form_invalid":
        await _wait_after_submit(request.wait_for, context, reply)
    reply.content = truncate(await reading.text(page_context.frame), _MAX_CONTENT_CHARS)
    reply.snapshot = await snapshot_if_requested(request, context)
    return reply


async def _wait_after_submit(pattern: str, context: CommandContext, reply: FillAndSubmitReply) -> None:
    conditions = [WaitCondition("text", pattern)]
    with suppress(Failure):
        await (await context.page_context.frame.document()).probe.count(pattern)
        conditions.append(WaitCondition("selector", pattern))
    try:
        await wait_for_any(context, conditions)
    except Failure as failure:
        failure.error = f"The form was submitted. {failure.error}"
        failure.evidence["submit"] = msgspec.to_builtins(reply)
        if failure.code == "timeout":
            failure.evidence.update(verdict="unknown", verdict_reason="stopped_midway", next="inspect")
        raise
