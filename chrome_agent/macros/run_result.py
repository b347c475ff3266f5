"""The result of a batch or macro run, from which the HTML and JUnit reports are rendered."""

from dataclasses import dataclass, field
from typing import Any, Literal

import msgspec

from chrome_agent.macros import placeholders, secret_params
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
_OMITTED_KEYS = ("cmd", "secret", "inspect", "budget", "max_depth", "timeout", "vars", "params", "commands")


@dataclass(kw_only=True)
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
    # A JPEG of the page, in base64.
    screenshot: str | None = None

    @property
    def needs_review(self) -> bool:
        """The step passed with no guards, but its verdict is not a clear success."""
        settled = self.reply.get("next", "proceed") == "proceed" or self.reply.get("verdict") == "navigated"
        served = (self.reply.get("landed") or {}).get("serving") not in ("error", "challenge")
        return self.state == "passed" and not self.guards and not (settled and served)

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
    # The page after the last step, if that step has no screenshot of its own.
    final_screenshot: str | None = None

    def count(self, state: State) -> int:
        return sum(step.state == state for step in self.steps)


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
