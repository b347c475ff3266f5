"""The result of a batch or macro run, from which the HTML and JUnit reports are rendered."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

import msgspec

from chrome_agent.macros import cause, placeholders, secret_params
from chrome_agent.macros.run_trace import CommandTrace, FailedRequest, PageEvidence, Picture
from chrome_agent.secrets.redaction import REDACTED, Secrets
from chrome_agent.snapshot.node import quote
from chrome_agent.types import Json
from chrome_agent.verdict.strict import Doubt

# `failed`: the page disagreed with a guard or an assertion. `error`: the step could not be done.
State = Literal["passed", "failed", "error", "skipped"]

# Keys that say what a step is about, in the order of a sentence.
_SUBJECT_KEYS = ("action", "what", "url", "role", "name", "inside", "selector", "uid")
_UNQUOTED_KEYS = ("action", "what", "url", "role", "uid", "target", "key")
_OBJECT_KEYS = ("value", "text", "key", "pattern", "target", "expression")
_OMITTED_KEYS = (
    "cmd",
    "secret",
    "inspect",
    "budget",
    "max_depth",
    "timeout",
    "vars",
    "params",
    "commands",
    "junit",
    "report",
)


@dataclass(kw_only=True, eq=False)
class StepResult:
    # The request, with secrets redacted.
    request: Json
    state: State
    reply: Json = field(default_factory=dict)
    seconds: float = 0
    # For a step in state `failed` or `error`: a guard's name or an error's code, and the cause.
    kind: str = ""
    problem: str = ""
    hint: str = ""
    # Expected and observed.
    comparison: tuple[Any, Any] | None = None
    # The names of the step's guards; None outside a macro.
    guards: list[str] | None = None
    note: str = ""
    # The steps of a batch or macro that this step ran.
    children: list["StepResult"] = field(default_factory=list)
    # Its own command on a page, if it had one.
    trace: CommandTrace | None = None
    evidence: PageEvidence | None = None

    @property
    def has_failed(self) -> bool:
        return self.state in ("failed", "error")

    @property
    def needs_review(self) -> bool:
        """The step passed with no guards, but its verdict or that of a step inside it is not a clear success."""
        if self.state != "passed":
            return False
        inner = any(each.needs_review or each.has_failed for each in self.children)
        return inner or (not self.guards and cause.is_doubtful(self.reply))

    @property
    def cause(self) -> str:
        """Why it failed or needs review, on one line."""
        if self.children and not self.has_failed:
            inner = (each for each in self.children if each.needs_review or each.has_failed)
            return next((each.cause for each in inner), "")
        if self.has_failed and (self.guards is not None or self.reply.get("ok", True)):
            # A guard or a doubt says only what followed from the cause.
            return " ".join(cause.findings(self.reply)) or cause.explain(self.reply) or self.problem
        return cause.explain(self.reply) if self.has_failed or self.needs_review else ""

    def correct(self, late: Json) -> None:
        """Put a `late` entry in place of what the reply said."""
        first = self.reply.get("verdict_reason")
        stale = ("pending", "verdict_hint")
        reply = {key: value for key, value in self.reply.items() if key not in stale}
        for key in ("requests", "errors", "alerts", "messages"):
            # A late entry has only what is new. A request that was pending is listed again with its answer.
            earlier = [
                each for each in reply.get(key, ()) if key != "requests" or each.get("outcome") != "pending"
            ]
            if merged := earlier + [each for each in late.get(key, ()) if each not in earlier]:
                reply[key] = merged
        reply |= {key: late[key] for key in ("verdict", "verdict_reason", "next", "delta") if late.get(key)}
        if "values" in late:
            reply = {key: value for key, value in reply.items() if key != "value"} | {
                "values": late["values"]
            }
        self.reply = reply
        was = f" At first it was {first}." if first != late["verdict_reason"] else ""
        self.note = f"This outcome came after the step's reply.{was}"

    @property
    def title(self) -> str:
        return describe_request(self.request)

    @property
    def label(self) -> str:
        """A name that is the same whether or not the step ran, since CI tracks a test by its name."""
        return describe_request(
            {key: self.request[key] for key in ("cmd", *_SUBJECT_KEYS) if key in self.request}
        )

    @property
    def verdict(self) -> str:
        reply = self.reply
        return (
            f"{reply['verdict']} ({reply['verdict_reason']}), next: {reply['next']}"
            if "verdict" in reply
            else ""
        )


@dataclass(kw_only=True)
class RunResult:
    kind: Literal["batch", "macro", "test"]
    name: str
    started: str
    seconds: float
    steps: list[StepResult]
    # The page after the last step, if that step has no picture of its own.
    final_picture: Picture | None = None
    # `refused`: no step ran, and `steps` has one that stands for the run. `unfinished`: it was cut off.
    ending: Literal["finished", "refused", "unfinished"] = "finished"

    def count(self, state: State) -> int:
        return sum(step.state == state for step in self.steps)


def walk_steps(steps: list[StepResult], prefix: str = "") -> Iterator[tuple[str, StepResult]]:
    """Each step and those inside it, with numbers such as 2 and 2.0."""
    for index, step in enumerate(steps):
        yield f"{prefix}{index}", step
        yield from walk_steps(step.children, f"{prefix}{index}.")


def blame_earlier_step(carrier: StepResult, earlier: StepResult) -> None:
    """Move a failure from the step whose reply brought a bad late outcome to the step that it is about."""
    earlier.state, earlier.kind = "failed", earlier.reply["verdict_reason"]
    earlier.problem, earlier.hint = carrier.problem, ""
    carrier.state, carrier.kind, carrier.problem, carrier.hint = "passed", "", "", ""
    carrier.note = "The run stopped here, on learning the outcome of an earlier step."


def step_result(reply: Json, doubt: Doubt | None, seconds: float) -> StepResult:
    """The result of a step with no guards. Its request is added once every secret is known."""
    step = StepResult(request={}, state="passed", reply=reply, seconds=seconds)
    if not reply["ok"]:
        step.kind, step.problem, step.hint = (str(reply.get(key, "")) for key in ("code", "error", "hint"))
        step.state = "failed" if step.kind in ("assertion_failed", "guard_failed") else "error"
        if assertion := reply.get("assertion"):
            step.comparison = (assertion["expected"], assertion["actual"])
    elif doubt:
        step.state = "failed"
        step.kind, step.problem, step.hint = doubt
    return step


def scrub_step(step: StepResult, secrets: Secrets) -> None:
    """A later step may have shown that something in this one's reply is secret."""
    step.reply = secret_params.scrub_reply(step.reply, secrets)
    step.problem, step.hint, step.note = map(secrets.scrub, (step.problem, step.hint, step.note))
    step.comparison = step.comparison and tuple(secrets.scrub_all(step.comparison))
    if evidence := step.evidence:
        evidence.url, evidence.text = secrets.scrub(evidence.url), secrets.scrub(evidence.text)
        evidence.console = secrets.scrub_all(evidence.console)
        evidence.requests = [FailedRequest(*secrets.scrub_all(each)) for each in evidence.requests]
    for child in step.children:
        child.request = secret_params.scrub_request(child.request, secrets)
        scrub_step(child, secrets)


def redact_request(request: object, reply: Json, secrets: Secrets) -> Json:
    """A request as reports show it, without anything that may be secret."""
    if not isinstance(request, dict) or not isinstance(request.get("cmd"), str):
        return {"cmd": "(not a request)"}
    if not reply or reply.get("code") == "bad_request":
        # The request's keys were not validated, and a misspelt one may hold a password.
        named_key = request.get("key") in ("Enter", "Tab", "Escape")
        safe = ("cmd", *_SUBJECT_KEYS, "contains", *["key"] * named_key)
        request = {key: request[key] for key in safe if key in request}
    cmd = request["cmd"].replace("-", "_")
    parameterized, secret_names = secret_params.parameterize_secrets(
        request | {"cmd": cmd}, reply, secrets, secret_params.SecretParamNames()
    )
    scrubbed = secret_params.scrub_request(parameterized, secrets)
    return placeholders.map_strings(
        scrubbed, lambda text, *_: REDACTED if text[2:-2] in secret_names else text.replace("{{!", "{{")
    )


def as_json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def describe_request(request: Json) -> str:
    """A request on one line, such as: click button "Add" inside "Oolong"."""
    return " ".join([str(request.get("cmd", "")), *_words(request)]).strip()


def _words(request: Json) -> list[str]:
    words = []
    for key in dict.fromkeys((*_SUBJECT_KEYS, *_OBJECT_KEYS, *request)):
        value = request.get(key)
        if value is None or key in _OMITTED_KEYS:
            continue
        if key in ("pairs", "fields") and isinstance(value, list):
            words.append(", ".join(" ".join(_words(each)) for each in placeholders.form_fields(request)))
            continue
        text = value if isinstance(value, str) else as_json(value)
        text = text if len(text) <= 160 else f"{text[:160]}…"
        if isinstance(value, str) and text != REDACTED and not (key in _UNQUOTED_KEYS and text.isprintable()):
            text = quote(text)
        label = (
            "="
            if key == "value"
            else ""
            if key in (*_SUBJECT_KEYS, *_OBJECT_KEYS) and key != "inside"
            else key
        )
        words.append(f"{label} {text}".strip())
    return words
