"""`junit` and `report`: the files that a batch or a macro run leaves for CI."""

import asyncio
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from msgspec import Meta

from chrome_agent.cdp.connection import CdpError
from chrome_agent.commands.base.context import CommandContext
from chrome_agent.errors import Code, Failure
from chrome_agent.screenshot.masking import mask_secrets
from chrome_agent.store.files import write_private
from chrome_agent.store.home import private_folder
from chrome_agent.types import ReplyModel

if TYPE_CHECKING:
    from chrome_agent.macros.run_result import StepResult

Junit = Annotated[str, Meta(description="Write the run to this file as JUnit XML.")]
HtmlReport = Annotated[str, Meta(description="Write the run to this file as one HTML page.")]

_MAX_SCREENSHOTS = 10
_SCREENSHOT_TIMEOUT_S = 10.0


class RunReply(ReplyModel, kw_only=True):
    ok: bool
    # The zero-based index of the step at which the run stopped.
    stopped_at: int | None = None
    # `code`, `error` and `hint` come from the first step that failed.
    code: Code | None = None
    error: str | None = None
    hint: str | None = None
    # The path of each report file that was written.
    junit: str | None = None
    report: str | None = None
    warnings: list[str] = []


class RunReportWriter:
    """Writes a run's report files. Create it before the first step, so that an unwritable path fails early."""

    def __init__(self, context: CommandContext, junit: str | None, report: str | None) -> None:
        self._context = context
        self._started, self._started_monotonic = time.time(), time.monotonic()
        self._screenshot_count = 0
        self._junit, self._report = (
            None if name is None else self._writable_path(name) for name in (junit, report)
        )
        if self._junit and self._junit == self._report:
            raise Failure("bad_request", "junit and report are the same file.", "Give each its own.")

    def __bool__(self) -> bool:
        return bool(self._junit or self._report)

    async def screenshot(self, page_name: str) -> str | None:
        """A base64 JPEG of the page with secrets masked, or None if it is not needed or cannot be taken."""
        context = outermost = self._context
        while outermost.parent:
            outermost = outermost.parent
        pages = context.engine.browsers.get(context.settings.browser)
        if not (
            self._report
            and pages
            and (pages, page_name) in outermost.leased_pages
            and self._screenshot_count < _MAX_SCREENSHOTS
        ):
            return None
        self._screenshot_count += 1
        with suppress(Failure, CdpError, TimeoutError, KeyError):
            page = pages.open[page_name]
            page.raise_if_blocked()
            context.engine.check_page(context, page)
            async with asyncio.timeout(_SCREENSHOT_TIMEOUT_S), mask_secrets(page):
                return str(
                    (await page.session.send("Page.captureScreenshot", format="jpeg", quality=80))["data"]
                )
        return None

    async def write(
        self,
        reply: RunReply,
        kind: Literal["batch", "macro"],
        name: str,
        steps: "list[StepResult]",
        page_name: str,
    ) -> None:
        """Write the report files. The steps have already run, so a write error only adds a warning to `reply`."""
        from chrome_agent.macros.junit import render_junit
        from chrome_agent.macros.report import render_html
        from chrome_agent.macros.run_result import RunResult, scrub_step

        started = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(self._started))
        run_result = RunResult(
            kind=kind,
            name=name,
            started=started,
            seconds=time.monotonic() - self._started_monotonic,
            steps=steps,
        )
        attempted = [step for step in steps if step.state != "skipped"]
        if attempted and not attempted[-1].screenshot:
            run_result.final_screenshot = await self.screenshot(page_name)
        for step in steps:
            scrub_step(step, self._context.engine.secrets)
        reply.junit = _write_or_warn(self._junit, render_junit(run_result), reply) if self._junit else None
        reply.report = _write_or_warn(self._report, render_html(run_result), reply) if self._report else None

    def _writable_path(self, name: str) -> Path:
        path = self._context.resolve_path(name)
        if path.exists() and not path.is_file():
            raise Failure("bad_request", f"{path} is not a file. Nothing was run.", "Give a file's path.")
        if not os.access(private_folder(path.parent), os.W_OK):
            raise Failure("io", f"{path.parent} cannot be written to. Nothing was run.", "Give another path.")
        return path


def _write_or_warn(path: Path, data: bytes, reply: RunReply) -> str | None:
    try:
        write_private(path, data)
    except Failure as failure:
        reply.warnings.append(failure.error)
        return None
    return str(path)
