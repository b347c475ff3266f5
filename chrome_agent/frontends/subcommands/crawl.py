"""The `crawl` subcommand: reads a URL, or runs a macro, for each row of a file."""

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
from chrome_agent.crawl.journal import Journal, journal_path
from chrome_agent.crawl.rows import RowSource
from chrome_agent.crawl.worker_pool import WorkerPool
from chrome_agent.engine.decode import decode_request
from chrome_agent.engine.dispatcher import Engine
from chrome_agent.engine.replies import as_failure
from chrome_agent.errors import Failure
from chrome_agent.frontends.arguments import flag_name
from chrome_agent.frontends.output import encode_lines
from chrome_agent.frontends.reply_text import json_line
from chrome_agent.frontends.subcommand_registry import Subcommand, on_exit_signal
from chrome_agent.frontends.terminal import write_output
from chrome_agent.macros import library
from chrome_agent.macros.format import Macro
from chrome_agent.policy import policy_sources
from chrome_agent.policy.rules import Policy
from chrome_agent.types import Json

_DEFAULT_WORKERS = 4
# The flags that apply to each kind of crawl.
_FLAGS_BY_KIND = {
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


async def _build_job(flags: CrawlFlags, settings: Settings) -> CrawlJob:
    if flags.macro is not None and flags.do:
        raise Failure("bad_request", "Both --do and --macro are given.", "Give one of them.")
    kind, cwd = "macro" if flags.macro is not None else flags.do or "read", Path.cwd()
    defaults = CrawlFlags(file="", out="")
    values = {key: getattr(flags, key) for keys in _FLAGS_BY_KIND.values() for key in keys}
    overrides = {key: value for key, value in values.items() if value != getattr(defaults, key)}
    if misplaced := next((key for key in overrides if key not in _FLAGS_BY_KIND[kind]), None):
        kinds = " and ".join(name for name, keys in _FLAGS_BY_KIND.items() if misplaced in keys)
        raise Failure("bad_request", f"{flag_name(misplaced)} is not for {kind}.", f"It is for {kinds}.")
    policy, macro = policy_sources.effective_policy(settings, cwd), None
    request: Json = {"cmd": kind} | {key: overrides[key] for key in overrides.keys() - {"wait_for", "var"}}
    if flags.macro is not None:
        request |= {"action": "run", "name": flags.macro}
        macro = await _load_checked_macro(flags.macro, settings, policy)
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


async def _load_checked_macro(name: str, settings: Settings, policy: Policy) -> Macro:
    engine = Engine()
    reply = await engine.run({"cmd": "macro", "action": "check", "name": name}, Client("crawl", settings))
    await engine.close()
    if not reply["ok"]:
        raise Failure(reply["code"], reply["error"], reply["hint"])
    return library.load(_checked_path(name, policy) if library.is_path(name) else library.path_of(name))


def _refuse_shared_pages(macro: Macro) -> None:
    opened = {name for step in macro.steps for name in step.opens}
    if shared := {str(step.do["page"]) for step in macro.steps if step.do.get("page")} - opened:
        raise Failure(
            "bad_request",
            f"Macro {macro.name!r} names page {min(shared)!r}, which its rows would share.",
            "Take `page` out of its steps, or give --workers 1.",
        )


def _open_input_and_output(flags: CrawlFlags, job: CrawlJob) -> tuple[RowSource, Path]:
    source = None if flags.file == "-" else _checked_path(flags.file, job.policy)
    out = _checked_path(flags.out, job.policy)
    _checked_path(str(journal_path(out)), job.policy)
    if flags.out == "-" or (source and source.resolve() in (out.resolve(), journal_path(out).resolve())):
        raise Failure("bad_request", "--out must be a file of its own.", "Give one such as results.jsonl.")
    constants = parse_assignments(flags.var, "--var")
    rows = RowSource(
        source, encoding=flags.encoding, column=flags.column, macro=job.macro, constants=constants
    )
    return rows, out


def _checked_path(name: str, policy: Policy) -> Path:
    """Check a path against the policy. A crawl is not an engine command, so no hook checks its files."""
    path = absolute_path(name, Path.cwd())
    if refusal := policy.refuses_path(path):
        raise refusal.failure()
    return path


def _log(line: str) -> None:
    from tqdm import tqdm

    with suppress(OSError):
        tqdm.write(line, file=sys.stderr)


async def _crawl(flags: CrawlFlags, settings: Settings) -> tuple[int, Json]:
    job, totals, started_at = await _build_job(flags, settings), summary.CrawlSummary(), time.monotonic()
    signal_codes: list[int] = []
    failure: Json = {}
    async with AsyncExitStack() as stack:
        rows, out = _open_input_and_output(flags, job)
        stack.callback(rows.close)
        runner: RowRunner
        if flags.scheduler is None:
            runner, workers = WorkerPool(job), _DEFAULT_WORKERS
            stack.push_async_callback(runner.close)
        else:
            runner = Cluster(job, flags.scheduler)
            stack.push_async_callback(runner.close)
            workers = await runner.connect(_log)
        journal = Journal(out, {"macro": job.macro.name} if job.macro else job.request)
        stack.callback(journal.close)
        total = journal.open(rows, resume=flags.resume, on_earlier_result=totals.add)
        earlier_rows, bar = totals.rows, None
        if not total:
            _log(f"{rows.name} has no rows.")
        if rows.unused_columns:
            _log(f"Left out, as no parameter of the macro: {', '.join(sorted(rows.unused_columns))[:300]}.")
        if rows.header_like_lines:
            lines = ", ".join(map(str, sorted(rows.header_like_lines)))[:300]
            _log(f"Lines that read like the header, and are run as values: {lines}.")
        if sys.stderr and sys.stderr.isatty():
            from tqdm import tqdm

            bar = stack.enter_context(tqdm(total=total, initial=earlier_rows, unit="row", dynamic_ncols=True))

        def on_result(result: Json) -> None:
            totals.add(result)
            if bar is not None:
                bar.update(totals.rows - bar.n)

        def on_interrupt(code: int) -> None:
            signal_codes.append(code)
            crawler.stop()

        limits = CrawlLimits(
            flags.workers or workers, flags.per_host, flags.delay, flags.retries, flags.max_wait
        )
        crawler = Crawler(
            runner, journal, limits, has_side_effects=job.macro is not None, on_result=on_result, log=_log
        )
        on_exit_signal(on_interrupt)
        try:
            await crawler.run(iter(rows))
        except Exception as error:
            failure = as_failure(error).reply()
    left = max(0, total - totals.rows)
    if signal_codes and left and not failure:
        failure = Failure("timeout", "The crawl was interrupted.", "Run it again with --resume.").reply()
    report = {"ok": True, **failure, "rows": total, **totals.counts(), "left": left, "earlier": earlier_rows}
    report |= {"seconds": round(time.monotonic() - started_at, 1), "out": str(out)}
    return signal_codes[0] if signal_codes else int(bool(failure)), report


def main(flags: CrawlFlags, settings: Settings) -> int:
    code, report = asyncio.run(_crawl(flags, settings))
    if settings.json:
        return write_output(code, json_line(report), b"")
    error_output = b"" if report["ok"] else encode_lines(f"{report['error']} {report['hint']}")
    return write_output(code, encode_lines(summary.format_summary(report)), error_output)


SUBCOMMAND = Subcommand(
    CrawlFlags, main, "crawl --file urls.txt --out results.jsonl --workers 8", "Automate", ("file",)
)
