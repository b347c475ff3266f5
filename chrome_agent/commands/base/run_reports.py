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

_PICTURES = 10
_PICTURE_PATIENCE = 10.0


class RunReply(ReplyModel, kw_only=True):
    ok: bool
    # The step, counted from 0, that it went no further than.
    stopped_at: int | None = None
    # Of the first step that failed.
    code: Code | None = None
    error: str | None = None
    hint: str | None = None
    # Each file's path, once it is there.
    junit: str | None = None
    report: str | None = None
    warnings: list[str] = []


class RunReportWriter:
    """Made before the first step, so that a path that cannot be written stops the run from starting."""

    def __init__(self, context: CommandContext, junit: str | None, report: str | None) -> None:
        self._context = context
        self._started, self._began = time.time(), time.monotonic()
        self._pictures = 0
        self._junit, self._report = (
            None if name is None else self._checked(name) for name in (junit, report)
        )
        if self._junit and self._junit == self._report:
            raise Failure("bad_request", "junit and report are the same file.", "Give each its own.")

    def __bool__(self) -> bool:
        return bool(self._junit or self._report)

    async def picture(self, name: str) -> str | None:
        """The named page with its secret fields masked, if it can be had and is wanted."""
        context = outermost = self._context
        while outermost.parent:
            outermost = outermost.parent
        pages = context.engine.browsers.get(context.settings.browser)
        if not (
            self._report and pages and (pages, name) in outermost.leased_pages and self._pictures < _PICTURES
        ):
            return None
        self._pictures += 1
        with suppress(Failure, CdpError, TimeoutError, KeyError):
            page = pages.open[name]
            page.raise_if_blocked()
            context.engine.check_page(context, page)
            async with asyncio.timeout(_PICTURE_PATIENCE), mask_secrets(page):
                return str(
                    (await page.session.send("Page.captureScreenshot", format="jpeg", quality=80))["data"]
                )
        return None

    async def write(
        self, reply: RunReply, kind: Literal["batch", "macro"], name: str, rows: "list[StepResult]", page: str
    ) -> None:
        """The steps have run, so a file that cannot be written is only a warning in `reply`."""
        from chrome_agent.macros.junit import render_junit
        from chrome_agent.macros.report import render_html
        from chrome_agent.macros.run_result import RunResult
        from chrome_agent.macros.secret_params import scrub_reply

        started = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(self._started))
        outcome = RunResult(
            kind=kind, name=name, started=started, seconds=time.monotonic() - self._began, steps=rows
        )
        tried = [row for row in rows if row.state != "skipped"]
        if tried and not tried[-1].screenshot:
            outcome.final_screenshot = await self.picture(page)
        secrets = self._context.engine.secrets
        for row in rows:
            # A later step may have shown that something in an earlier reply is secret.
            row.reply = scrub_reply(row.reply, secrets)
            row.problem, row.hint, row.note = map(secrets.scrub, (row.problem, row.hint, row.note))
            row.comparison = row.comparison and tuple(secrets.scrub_all(row.comparison))
        reply.junit = _written(self._junit, render_junit(outcome), reply) if self._junit else None
        reply.report = _written(self._report, render_html(outcome), reply) if self._report else None

    def _checked(self, name: str) -> Path:
        path = self._context.resolve_path(name)
        if path.exists() and not path.is_file():
            raise Failure("bad_request", f"{path} is not a file. Nothing was run.", "Give a file's path.")
        if not os.access(private_folder(path.parent), os.W_OK):
            raise Failure("io", f"{path.parent} cannot be written to. Nothing was run.", "Give another path.")
        return path


def _written(path: Path, data: bytes, reply: RunReply) -> str | None:
    try:
        write_private(path, data)
    except Failure as failure:
        reply.warnings.append(failure.error)
        return None
    return str(path)
