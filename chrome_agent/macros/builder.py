"""From what was done, dead ends and all, to the steps that did the task."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Literal

import msgspec

from chrome_agent.errors import Failure
from chrome_agent.features.notes.sites import site_of
from chrome_agent.macros import guards, library, placeholders, secret_params
from chrome_agent.macros.format import TARGET_KEYS, VERSION, Macro, Step
from chrome_agent.macros.locators import uid_fields
from chrome_agent.macros.parameters import Parameterizer
from chrome_agent.macros.recording import OmittedCommand, RecordedCommand
from chrome_agent.secrets.redaction import REDACTED, Secrets
from chrome_agent.types import Json

# A command's own name, and whether it sends input to the page; None for one that this release lacks.
CommandLookup = Callable[[str], tuple[str, bool] | None]

_START_COMMANDS = ("goto", "navigate_and_read")
_NON_ACTION_STEPS = (
    *_START_COMMANDS,
    "back",
    "forward",
    "reload",
    "wait",
    "assert",
    "frame",
    "extract",
    "download",
)
# They shape the reply, not what happens.
_REPLY_OPTIONS = ("inspect", "max_depth", "budget", "page")


class _SkippedStep(Exception):
    """`dropped` was no part of the task. `refused` was, so the macro falls short of it."""

    def __init__(self, kind: Literal["dropped", "refused"], reason: str) -> None:
        self.kind, self.reason = kind, reason


@dataclass(kw_only=True)
class MacroBuilder:
    identify: CommandLookup
    secrets: Secrets
    literals: Mapping[str, str] = field(default_factory=dict)
    secret_values: Mapping[str, str] = field(default_factory=dict)
    # Further commands to keep as steps.
    keep: Collection[str] = ()
    dropped: list[OmittedCommand] = field(default_factory=list)
    refused: list[OmittedCommand] = field(default_factory=list)
    started_at: int = 0

    def build(
        self, name: str, entries: Mapping[int, RecordedCommand], start: int | None, page: str | None
    ) -> Macro:
        """From entry `start`, or else the last goto, which must be on `page` if that is given."""
        self.started_at = self._default_start(entries, page) if start is None or not entries else start
        if self.started_at not in entries:
            raise Failure(
                "bad_request",
                f"There is no entry {start}; they run from {min(entries)} to {max(entries)}.",
                "Run macro history to see them.",
            )
        chosen = {index: entry for index, entry in entries.items() if index >= self.started_at}
        naming, base = Parameterizer(self.literals, self.secret_values), chosen[self.started_at].page
        pages, urls = {base}, dict[str, str]()
        steps: list[Step] = []
        site = None
        for index, entry in chosen.items():
            cmd, acts = self.identify(entry.cmd["cmd"]) or (entry.cmd["cmd"], False)
            if cmd in _START_COMMANDS and start is not None:
                pages.add(entry.page)
            try:
                if entry.page not in pages:
                    raise _SkippedStep("dropped", f"it was on another page, {entry.page}")
                self._check_is_step(cmd, acts, entry, chosen.get(index + 1))
                step = self._build_step(cmd, entry, naming, urls.get(entry.page, ""))
            except _SkippedStep as skip:
                getattr(self, skip.kind).append(OmittedCommand(index, cmd, skip.reason))
                continue
            if entry.page != base:
                step.do["page"] = entry.page
            steps.append(step)
            pages.update(step.opens)
            urls[entry.page] = guards.url_after(entry.response) or urls.get(entry.page, "")
            site = site or site_of((entry.response.get("landed") or {}).get("requested") or urls[entry.page])
        if not steps:
            reasons = "; ".join(f"{each.cmd}: {each.reason}" for each in (self.refused or self.dropped)[:3])
            raise Failure(
                "not_found", f"Nothing can be kept as a step ({reasons}).", "Do the task, then record."
            )
        naming.check_all_found()
        for step in steps:
            while step.opens and not any(each.do.get("page") == step.opens[-1] for each in steps):
                step.opens.pop()
        return Macro(
            version=VERSION,
            name=name,
            site=site,
            recorded_at=library.utc_timestamp(),
            params=naming.params,
            steps=steps,
        )

    def _default_start(self, entries: Mapping[int, RecordedCommand], page: str | None) -> int:
        own = {index: entry for index, entry in entries.items() if page in (None, entry.page)}
        if not own:
            raise Failure(
                "not_found",
                f"No command has been run on page {page!r}, so there is nothing to record.",
                "Do the task first, or give from_recording.",
            )
        gotos = [
            index
            for index, entry in own.items()
            if entry.response.get("ok") and (self.identify(entry.cmd["cmd"]) or ("",))[0] in _START_COMMANDS
        ]
        return gotos[-1] if gotos else min(own)

    def _check_is_step(
        self, cmd: str, acts: bool, entry: RecordedCommand, following: RecordedCommand | None
    ) -> None:
        reply = entry.response
        if not (acts or cmd in _NON_ACTION_STEPS or cmd in self.keep):
            raise _SkippedStep(
                "dropped", "it is no action, wait or assertion; name it in keep to make it a step"
            )
        if not reply:
            return
        if not reply.get("ok"):
            if reply.get("verdict") and reply.get("dispatched", True):
                raise _SkippedStep(
                    "refused", f"it failed ({reply.get('code')}) after its input may have reached the page"
                )
            raise _SkippedStep("dropped", f"it failed ({reply.get('code', 'error')})")
        reason = reply.get("verdict_reason")
        if guards.was_not_sent(reply):
            raise _SkippedStep("dropped", f"nothing was sent ({reason})")
        if reply.get("verdict") == "intercepted":
            counts = reply.get("changed") or {}
            if any(counts.get(key) for key in ("added", "removed", "changed", "document_changed")):
                raise _SkippedStep("refused", "another element got the input, and the page changed")
            raise _SkippedStep("dropped", "another element got the input")
        single = cmd not in ("fill_form", "fill_and_submit")
        again = following is not None and cmd == "fill" and _target_key(following) == _target_key(entry)
        if single and (
            reason in ("value_reverted", "form_invalid") or (reason == "value_rewritten" and again)
        ):
            raise _SkippedStep("dropped", f"the page did not comply ({reason})")
        if any(isinstance(each, dict) and "xy" in each for each in (entry.cmd, *entry.cmd.values())):
            raise _SkippedStep("refused", "a point names no element; aim it by selector, or by role and name")

    def _build_step(self, cmd: str, entry: RecordedCommand, naming: Parameterizer, url_before: str) -> Step:
        reply = entry.response
        request = {key: value for key, value in with_locators(entry).items() if key not in _REPLY_OPTIONS}
        request, used = naming.apply(request | {"cmd": cmd}, entry.secrets)
        request = secret_params.scrub_request(request, self.secrets)
        if REDACTED in request.get("selector", "") and reply.get("name") and "matches" not in reply:
            # A password such as "password" is in many a selector.
            del request["selector"]
            request |= {"role": reply.get("role"), "name": placeholders.escape_placeholders(reply["name"])}
        if REDACTED in msgspec.json.encode(request).decode():
            raise _SkippedStep("refused", "it holds a secret outside a field; name that text in params")
        for name, param in used.items():
            if param.secret or name not in naming.params:
                naming.params[name] = param
        aim = {key: request[key] for key in TARGET_KEYS if key in request}
        expect = guards.infer_guards(
            secret_params.scrub_reply(reply, self.secrets),
            guards.url_after(reply) if cmd in _START_COMMANDS and not _was_redirected(reply) else url_before,
            # The origin is no part of a path.
            [text for text in self.literals.values() if "://" not in text],
            picked=bool(placeholders.used_names(aim)),
        )
        if placeholders.PLACEHOLDER.fullmatch(request.get("url", "")) and cmd in _START_COMMANDS:
            expect.url_matches = None
        step = Step(do=request, expect=expect, opens=[each["page"] for each in reply.get("opened", ())])
        step.tolerate = guards.page_problems(reply)
        if not step.guarded:
            step.unguarded = (
                f"its verdict was {reply['verdict']} ({reply.get('verdict_reason')})"
                if "verdict" in reply
                else "its reply promises nothing about another run"
            )
        return step


def with_locators(entry: RecordedCommand) -> Json:
    """The entry's request with a role and name for each uid."""
    request = placeholders.map_strings(entry.cmd, lambda text, *_: text)
    for place, key in uid_fields(request):
        if key in ("target", "frame"):
            raise _SkippedStep(
                "refused", f"`{key}` is a uid, and takes no role and name; use CSS or a direction"
            )
        located = entry.locator(place[key])
        if isinstance(located, str):
            raise _SkippedStep("refused", f"{located}; aim it by selector")
        target = {name: placeholders.escape_placeholders(text) for name, text in located.items()}
        if key == "uid":
            del place[key]
            place.update(target)
        else:
            place[key] = target
    return request


def replayable_request(entry: RecordedCommand) -> Json:
    """The entry's request, by role and name if that can be had."""
    try:
        return with_locators(entry)
    except _SkippedStep:
        return entry.cmd


def _target_key(entry: RecordedCommand) -> tuple[object, ...]:
    return entry.cmd["cmd"], entry.page, entry.response.get("uid"), entry.response.get("ok")


def _was_redirected(reply: Json) -> bool:
    return bool((reply.get("landed") or {}).get("redirected"))
