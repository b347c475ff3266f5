"""Building a macro from recorded commands, leaving out the failed attempts and other dead ends."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Literal

import msgspec

from chrome_agent.errors import Failure
from chrome_agent.features.notes.sites import site_of
from chrome_agent.macros import content_guards, guards, library, placeholders, secret_params
from chrome_agent.macros.format import TARGET_KEYS, VERSION, Macro, Step
from chrome_agent.macros.locators import uid_fields
from chrome_agent.macros.observation import Shown
from chrome_agent.macros.parameters import Parameterizer
from chrome_agent.macros.recording import OmittedCommand, RecordedCommand
from chrome_agent.macros.successor import without_values
from chrome_agent.secrets.redaction import REDACTED, Secrets
from chrome_agent.types import Json

# Returns a command's canonical name and whether it sends input to the page; None for an unknown command.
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
# Request keys that shape the reply but do not change what the command does.
_REPLY_OPTIONS = ("inspect", "max_depth", "budget", "page")


class _SkippedStep(Exception):
    """A `dropped` command was not part of the task. A `refused` one was, so the macro is incomplete."""

    def __init__(self, kind: Literal["dropped", "refused"], reason: str) -> None:
        self.kind, self.reason = kind, reason


@dataclass(kw_only=True)
class MacroBuilder:
    identify: CommandLookup
    secrets: Secrets
    literals: Mapping[str, str] = field(default_factory=dict)
    secret_names: secret_params.SecretParamNames = field(default_factory=secret_params.SecretParamNames)
    # Further commands to keep as steps.
    keep: Collection[str] = ()
    dropped: list[OmittedCommand] = field(default_factory=list)
    refused: list[OmittedCommand] = field(default_factory=list)
    started_at: int = 0
    _version: int = VERSION

    def build(
        self, name: str, entries: Mapping[int, RecordedCommand], start: int | None, page: str | None
    ) -> Macro:
        """Build from entry `start` on, or else from the last goto, which must be on `page` if that is given."""
        self.started_at = self._default_start(entries, page) if start is None or not entries else start
        if self.started_at not in entries:
            raise Failure(
                "bad_request",
                f"There is no entry {start}; they run from {min(entries)} to {max(entries)}.",
                "Run macro history to see them.",
            )
        chosen = {index: entry for index, entry in entries.items() if index >= self.started_at}
        # Guards from an earlier release's recording are read as that release meant them.
        self._version = min(entry.version or VERSION for entry in chosen.values())
        parameterizer, start_page = (
            Parameterizer(self.literals, self.secret_names.values),
            chosen[self.started_at].page,
        )
        pages, urls = {start_page}, dict[str, str]()
        steps: list[Step] = []
        site = None
        for index, entry in chosen.items():
            cmd, is_action = self.identify(entry.cmd["cmd"]) or (entry.cmd["cmd"], False)
            if cmd in _START_COMMANDS and start is not None:
                pages.add(entry.page)
            try:
                if entry.page not in pages:
                    raise _SkippedStep("dropped", f"it was on another page, {entry.page}")
                self._check_is_step(cmd, is_action, entry, chosen.get(index + 1))
                step = self._build_step(cmd, entry, parameterizer, urls.get(entry.page, ""))
            except _SkippedStep as skip:
                getattr(self, skip.kind).append(OmittedCommand(index, cmd, skip.reason))
                continue
            if entry.page != start_page:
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
        parameterizer.check_all_found()
        for step in steps:
            while step.opens and not any(each.do.get("page") == step.opens[-1] for each in steps):
                step.opens.pop()
        return Macro(
            version=self._version,
            name=name,
            site=site,
            recorded_at=library.utc_timestamp(),
            params=parameterizer.params,
            steps=steps,
        )

    def _default_start(self, entries: Mapping[int, RecordedCommand], page: str | None) -> int:
        on_page = {index: entry for index, entry in entries.items() if page in (None, entry.page)}
        if not on_page:
            raise Failure(
                "not_found",
                f"No command has been run on page {page!r}, so there is nothing to record.",
                "Do the task first, or give from_recording.",
            )
        gotos = [
            index
            for index, entry in on_page.items()
            if entry.response.get("ok") and (self.identify(entry.cmd["cmd"]) or ("",))[0] in _START_COMMANDS
        ]
        return gotos[-1] if gotos else min(on_page)

    def _check_is_step(
        self, cmd: str, is_action: bool, entry: RecordedCommand, following: RecordedCommand | None
    ) -> None:
        reply = entry.response
        if not (is_action or cmd in _NON_ACTION_STEPS or cmd in self.keep):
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
        single_field = cmd not in ("fill_form", "fill_and_submit")
        refilled = following is not None and cmd == "fill" and _target_key(following) == _target_key(entry)
        if single_field and (
            reason in ("value_reverted", "form_invalid") or (reason == "value_rewritten" and refilled)
        ):
            raise _SkippedStep("dropped", f"the page did not comply ({reason})")
        if any(isinstance(each, dict) and "xy" in each for each in (entry.cmd, *entry.cmd.values())):
            raise _SkippedStep("refused", "a point names no element; aim it by selector, or by role and name")

    def _build_step(
        self, cmd: str, entry: RecordedCommand, parameterizer: Parameterizer, url_before: str
    ) -> Step:
        reply = entry.response
        request = {key: value for key, value in with_locators(entry).items() if key not in _REPLY_OPTIONS}
        request, used = parameterizer.apply(request | {"cmd": cmd}, entry.secrets)
        request = secret_params.scrub_request(request, self.secrets)
        if REDACTED in request.get("selector", "") and reply.get("name") and "matches" not in reply:
            # A password such as "password" may occur in the selector, so target by role and name instead.
            del request["selector"]
            request |= {"role": reply.get("role"), "name": placeholders.escape_placeholders(reply["name"])}
        if REDACTED in msgspec.json.encode(request).decode():
            raise _SkippedStep("refused", "it holds a secret outside a field; name that text in params")
        for name, param in used.items():
            if param.secret or name not in parameterizer.params:
                parameterizer.params[name] = param
        target = {key: request[key] for key in TARGET_KEYS if key in request}
        expect = guards.infer_guards(
            secret_params.scrub_reply(reply, self.secrets),
            guards.url_after(reply) if cmd in _START_COMMANDS and not _was_redirected(reply) else url_before,
            # Leave out full URLs, since only the path is matched.
            [text for text in self.literals.values() if "://" not in text],
            target_is_param=bool(placeholders.used_names(target)),
        )
        if placeholders.PLACEHOLDER.fullmatch(request.get("url", "")) and cmd in _START_COMMANDS:
            expect.url_matches = None
        step = Step(do=request, expect=expect, opens=[each["page"] for each in reply.get("opened", ())])
        step.tolerate = guards.page_problems(reply)
        if self._version > 1 and "verdict" in reply:
            values = parameterizer.values_in_use()
            content_guards.add_content_guards(step, reply, entry.shown or Shown(), values, self._scrub)
            step.recorded_target = entry.target and without_values(
                entry.target, self.literals.values(), self._scrub
            )
            if reply.get("next") != "proceed" and reply.get("verdict_reason") != "document_replaced":
                step.recorded_reason = reply.get("verdict_reason")
        if not step.guarded:
            step.unguarded = (
                f"its verdict was {reply['verdict']} ({reply.get('verdict_reason')})"
                if "verdict" in reply
                else "its reply promises nothing about another run"
            )
        return step

    def _scrub(self, text: str) -> str:
        return secret_params.scrub_text(text, self.secrets, self.secret_names)


def with_locators(entry: RecordedCommand) -> Json:
    """The entry's request with a role and name for each uid."""
    request = placeholders.map_strings(entry.cmd, lambda text, *_: text)
    for holder, key in uid_fields(request):
        if key in ("target", "frame"):
            raise _SkippedStep(
                "refused", f"`{key}` is a uid, and takes no role and name; use CSS or a direction"
            )
        locator = entry.locator(holder[key])
        if isinstance(locator, str):
            raise _SkippedStep("refused", f"{locator}; aim it by selector")
        target = {name: placeholders.escape_placeholders(text) for name, text in locator.items()}
        if key == "uid":
            del holder[key]
            holder.update(target)
        else:
            holder[key] = target
    return request


def replayable_request(entry: RecordedCommand) -> Json:
    """The entry's request, by role and name where possible."""
    try:
        return with_locators(entry)
    except _SkippedStep:
        return entry.cmd


def _target_key(entry: RecordedCommand) -> tuple[object, ...]:
    return entry.cmd["cmd"], entry.page, entry.response.get("uid"), entry.response.get("ok")


def _was_redirected(reply: Json) -> bool:
    return bool((reply.get("landed") or {}).get("redirected"))
