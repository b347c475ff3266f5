"""crawl: one read, or one macro, for each row of a file."""

import asyncio
import sys
import time
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from chrome_agent.commands.base.assignments import parse_assignments
from chrome_agent.commands.base.context import Client, absolute_path
from chrome_agent.commands.base.settings import Settings
from chrome_agent.crawl import summary
from chrome_agent.crawl.cluster import Cluster
from chrome_agent.crawl.crawler import Crawler, CrawlLimits
from chrome_agent.crawl.job import CrawlJob, RowRunner
from chrome_agent.crawl.journal import Journal, journal_of
from chrome_agent.crawl.rows import RowSource
from chrome_agent.crawl.worker_pool import WorkerPool
from chrome_agent.engine.decode import decode_request
from chrome_agent.engine.dispatcher import Engine
from chrome_agent.engine.replies import as_failure
from chrome_agent.errors import Failure
from chrome_agent.frontends.arguments import flag
from chrome_agent.frontends.output import encoded
from chrome_agent.frontends.reply_text import json_line
from chrome_agent.frontends.subcommand_registry import Subcommand, on_signal
from chrome_agent.frontends.terminal import deliver
from chrome_agent.macros import library
from chrome_agent.macros.format import Macro
from chrome_agent.policy import policy_sources
from chrome_agent.policy.rules import Policy
from chrome_agent.types import Json

_WORKERS = 4
# The flags that go to each kind of row.
_KEYS = {
    "read": ("markdown", "truncate", "wait_for"),
    "extract": ("selector", "limit", "wait_for"),
    "text": ("selector", "truncate", "wait_for"),
    "macro": ("var",),
}


class CrawlFlags(msgspec.Struct, kw_only=True):
    """Read many URLs, or run a macro for many rows, and write one JSON line for each.

    The input is plain lines, JSON lines or CSV. It exits 0 once every row has its line, failed or not.
    """

    file: Annotated[str, Meta(description="The rows; - for stdin.")]
    out: Annotated[str, Meta(description="The results, as JSON lines.")]
    resume: Annotated[bool, Meta(description="Go on with the rows that --out lacks.")] = False
    do: Annotated[Literal["read", "extract", "text"], Meta(description="For each URL: read.")] | None = None
    macro: Annotated[str, Meta(description="Run this macro, with each row as its parameters.")] | None = None
    var: Annotated[tuple[str, ...], Meta(description="macro: NAME=VALUE for rows that lack it.")] = ()
    workers: (
        Annotated[int, Meta(ge=1, le=10_000, description="Rows at once: 4, or the cluster's threads.")] | None
    ) = None
    per_host: Annotated[int, Meta(ge=1, description="Rows at once on one host.")] = 4
    delay: Annotated[float, Meta(ge=0, le=86_400, description="Seconds between starts on one host.")] = 0
    retries: Annotated[int, Meta(ge=0, le=100, description="More tries for a read; never for a macro.")] = 2
    max_wait: Annotated[float, Meta(ge=0, description="Longest Retry-After to wait for, in seconds.")] = 300
    wait_for: Annotated[str, Meta(description="CSS of something to wait for before reading.")] | None = None
    selector: Annotated[str, Meta(description="extract, text: CSS of where to look.")] | None = None
    limit: Annotated[int, Meta(description="extract: most records a page: 10.")] | None = None
    truncate: Annotated[int, Meta(description="read, text: most characters a page.")] | None = None
    markdown: Annotated[bool, Meta(description="read: also give Markdown.")] = False
    load_all: Annotated[bool, Meta(description="Load images, media and fonts too.")] = False
    column: Annotated[str, Meta(description="The column or key of the URLs, if it is not url.")] | None = None
    encoding: Annotated[str, Meta(description="Of the input, if not UTF-8 or UTF-16.")] | None = None
    scheduler: Annotated[str, Meta(description="Run the rows on this Dask scheduler's workers.")] | None = (
        None
    )


async def _job(flags: CrawlFlags, settings: Settings) -> CrawlJob:
    if flags.macro is not None and flags.do:
        raise Failure("bad_request", "Both --do and --macro are given.", "Give one of them.")
    kind, cwd = "macro" if flags.macro is not None else flags.do or "read", Path.cwd()
    unset = CrawlFlags(file="", out="")
    values = {key: getattr(flags, key) for keys in _KEYS.values() for key in keys}
    given = {key: value for key, value in values.items() if value != getattr(unset, key)}
    if stray := next((key for key in given if key not in _KEYS[kind]), None):
        users = " and ".join(name for name, keys in _KEYS.items() if stray in keys)
        raise Failure("bad_request", f"{flag(stray)} is not for {kind}.", f"It is for {users}.")
    policy, macro = policy_sources.of_caller(settings, cwd), None
    request: Json = {"cmd": kind} | {key: given[key] for key in given.keys() - {"wait_for", "var"}}
    if flags.macro is not None:
        request |= {"action": "run", "name": flags.macro}
        macro = await _checked_macro(flags.macro, settings, policy)
        if flags.workers != 1:
            _refuse_shared_pages(macro)
    decode_request(request)
    return CrawlJob(
        settings=settings,
        cwd=cwd,
        policy=policy,
        request=request,
        macro=macro,
        wait_for=flags.wait_for,
        load_all=flags.load_all,
    )


async def _checked_macro(name: str, settings: Settings, policy: Policy) -> Macro:
    engine = Engine()
    reply = await engine.run({"cmd": "macro", "action": "check", "name": name}, Client("crawl", settings))
    await engine.close()
    if not reply["ok"]:
        raise Failure(reply["code"], reply["error"], reply["hint"])
    return library.load(_allowed(name, policy) if library.is_path(name) else library.path_of(name))


def _refuse_shared_pages(macro: Macro) -> None:
    opened = {name for step in macro.steps for name in step.opens}
    if shared := {str(step.do["page"]) for step in macro.steps if step.do.get("page")} - opened:
        raise Failure(
            "bad_request",
            f"Macro {macro.name!r} names page {min(shared)!r}, which its rows would share.",
            "Take `page` out of its steps, or give --workers 1.",
        )


def _files(flags: CrawlFlags, job: CrawlJob) -> tuple[RowSource, Path]:
    source = None if flags.file == "-" else _allowed(flags.file, job.policy)
    out = _allowed(flags.out, job.policy)
    _allowed(str(journal_of(out)), job.policy)
    if flags.out == "-" or (source and source.resolve() in (out.resolve(), journal_of(out).resolve())):
        raise Failure("bad_request", "--out must be a file of its own.", "Give one such as results.jsonl.")
    constants = parse_assignments(flags.var, "--var")
    rows = RowSource(
        source, encoding=flags.encoding, column=flags.column, macro=job.macro, constants=constants
    )
    return rows, out


def _allowed(name: str, policy: Policy) -> Path:
    """A crawl is no command, so no hook checks its own files."""
    path = absolute_path(name, Path.cwd())
    if refusal := policy.refuses_path(path):
        raise refusal.failure()
    return path


def _say(line: str) -> None:
    from tqdm import tqdm

    with suppress(OSError):
        tqdm.write(line, file=sys.stderr)


async def _crawl(flags: CrawlFlags, settings: Settings) -> tuple[int, Json]:
    job, tally, begun = await _job(flags, settings), summary.CrawlSummary(), time.monotonic()
    stopped: list[int] = []
    failure: Json = {}
    async with AsyncExitStack() as stack:
        rows, out = _files(flags, job)
        stack.callback(rows.close)
        runner: RowRunner
        if flags.scheduler is None:
            runner, workers = WorkerPool(job), _WORKERS
            stack.push_async_callback(runner.close)
        else:
            runner = Cluster(job, flags.scheduler)
            stack.push_async_callback(runner.close)
            workers = await runner.connect(_say)
        ledger = Journal(out, {"macro": job.macro.name} if job.macro else job.request)
        stack.callback(ledger.close)
        total = ledger.open(rows, resume=flags.resume, earlier=tally.add)
        earlier, bar = tally.rows, None
        if not total:
            _say(f"{rows.name} has no rows.")
        if rows.unused:
            _say(f"Left out, as no parameter of the macro: {', '.join(sorted(rows.unused))[:300]}.")
        if rows.like_header:
            lines = ", ".join(map(str, sorted(rows.like_header)))[:300]
            _say(f"Lines that read like the header, and are run as values: {lines}.")
        if sys.stderr and sys.stderr.isatty():
            from tqdm import tqdm

            bar = stack.enter_context(tqdm(total=total, initial=earlier, unit="row", dynamic_ncols=True))

        def written(result: Json) -> None:
            tally.add(result)
            if bar is not None:
                bar.update(tally.rows - bar.n)

        def interrupted(code: int) -> None:
            stopped.append(code)
            crawl.stop()

        limits = CrawlLimits(
            flags.workers or workers, flags.per_host, flags.delay, flags.retries, flags.max_wait
        )
        crawl = Crawler(runner, ledger, limits, acts=job.macro is not None, written=written, say=_say)
        on_signal(interrupted)
        try:
            await crawl.run(iter(rows))
        except Exception as error:
            failure = as_failure(error).reply()
    left = max(0, total - tally.rows)
    if stopped and left and not failure:
        failure = Failure("timeout", "The crawl was interrupted.", "Run it again with --resume.").reply()
    report = {"ok": True, **failure, "rows": total, **tally.counts(), "left": left, "earlier": earlier}
    report |= {"seconds": round(time.monotonic() - begun, 1), "out": str(out)}
    return stopped[0] if stopped else int(bool(failure)), report


def main(flags: CrawlFlags, settings: Settings) -> int:
    code, report = asyncio.run(_crawl(flags, settings))
    if settings.json:
        return deliver(code, json_line(report), b"")
    trouble = b"" if report["ok"] else encoded(f"{report['error']} {report['hint']}")
    return deliver(code, encoded(summary.text(report)), trouble)


SUBCOMMAND = Subcommand(
    CrawlFlags, main, "crawl --file urls.txt --out results.jsonl --workers 8", "Automate", ("file",)
)
