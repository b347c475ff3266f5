"""What the `chrome_page` fixture gives a test."""

import base64
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from chrome_agent.errors import Failure
from chrome_agent.frontends.api.browser import Browser, to_json
from chrome_agent.frontends.api.replies import ChromeAgentError, Reply
from chrome_agent.macros.report import render_html
from chrome_agent.macros.run_result import RunResult, StepResult, redact_request, scrub_step, step_result
from chrome_agent.macros.run_trace import PageEvidence, Picture
from chrome_agent.store.files import write_private
from chrome_agent.types import Json
from chrome_agent.verdict.strict import find_doubt

if TYPE_CHECKING:
    from chrome_agent.frontends.api.methods import Flags

_SCREENSHOT_TIMEOUT_S = 10


class ChromePage(Browser):
    """A Browser whose commands also raise ChromeAgentError when their verdict is doubtful."""

    def __init__(self, **flags: "Unpack[Flags]") -> None:
        super().__init__(**flags)
        self._allowed: tuple[str, ...] = ()
        self._steps: list[StepResult] = []
        self._last_error: ChromeAgentError | None = None
        self._started = time.time()

    @contextmanager
    def allow(self, *reasons: str) -> Iterator[None]:
        """Accept these values of `verdict_reason` or `landed.serving` within the block."""
        earlier, self._allowed = self._allowed, (*self._allowed, *reasons)
        try:
            yield
        finally:
            self._allowed = earlier

    def send(self, cmd: str, /, **keys: Any) -> Reply:
        __tracebackhide__ = True
        started_at, doubt, error = time.monotonic(), None, None
        try:
            reply = super().send(cmd, **keys)
            data = reply.to_dict()
            doubt = find_doubt(data, self._allowed)
        except ChromeAgentError as failed:
            data, error = failed.reply, ChromeAgentError(failed.reply)
        if doubt:
            hint = f"{doubt.hint} If this is the outcome under test, use chrome_page.allow({doubt.reason!r})."
            error = ChromeAgentError(data | Failure("assertion_failed", doubt.problem, hint.strip()).reply())
        step = step_result(data, doubt, time.monotonic() - started_at)
        step.request = _as_request(cmd, keys)
        for late in data.get("late", ()):
            # Its message names the action and its target.
            same = (
                each for each in reversed(self._steps) if each.reply.get("message") == late.get("message")
            )
            if "message" in late and (earlier := next(same, None)):
                earlier.correct(late)
        self._steps.append(step)
        if error:
            self._last_error = error
            raise error
        return reply

    def write_report(self, path: Path, name: str, error: BaseException | None) -> None:
        """Write the commands so far as one HTML page. `error` is what ended the test."""
        steps, secrets = self._steps, self._inner._engine.secrets
        for step in steps[: -1 if error is self._last_error else None]:
            if step.state != "passed":
                step.state, step.note = "passed", f"The test went on after this: {step.problem}"
                step.problem = ""
        if error is None or error is not self._last_error:
            problem = f"{type(error).__name__}: {error}" if error else "The test failed."
            steps.append(StepResult(request={"cmd": "python"}, state="failed", problem=problem[:2000]))
        if picture := self._screenshot():
            next((step for step in steps if step.has_failed), steps[-1]).evidence = PageEvidence(
                after=Picture(picture)
            )
        for step in steps:
            step.request = redact_request(step.request, step.reply, secrets)
            scrub_step(step, secrets)
        started = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(self._started))
        run = RunResult(
            kind="test", name=name, started=started, seconds=time.time() - self._started, steps=steps
        )
        try:
            write_private(path, render_html(run))
        except Failure as failure:
            raise OSError(failure.error) from None

    def _screenshot(self) -> str | None:
        with tempfile.TemporaryDirectory() as folder, suppress(ChromeAgentError):
            file = Path(folder, "page.jpg")
            super().send("screenshot", out=file, format="jpeg", timeout=_SCREENSHOT_TIMEOUT_S)
            return base64.b64encode(file.read_bytes()).decode()
        return None


def _as_request(cmd: str, keys: Json) -> Json:
    try:
        return to_json({"cmd": cmd, **keys})
    except Failure:
        return {"cmd": cmd}
