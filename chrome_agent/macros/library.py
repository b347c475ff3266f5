"""Loading, saving and listing macro files, and the run counts stored beside each."""

import os
import time
from pathlib import Path
from typing import Any

import msgspec

from chrome_agent.errors import Failure, nearest
from chrome_agent.features.notes.sites import site_of, with_parents
from chrome_agent.macros.format import VERSION, Macro, reject_newer_version
from chrome_agent.store import files, text
from chrome_agent.store.home import checked_name, home
from chrome_agent.store.locks import locked

_COUNTS_VERSION = 1


class RunCounts(msgspec.Struct, kw_only=True):
    version: int = _COUNTS_VERSION
    recorded: int = 0
    # A hash of the steps. The fields below are reset when it changes.
    digest: str = ""
    runs: int = 0
    held: int = 0
    last_run: str | None = None
    last_stopped_at: int | None = None


class MacroSummary(msgspec.Struct, kw_only=True, omit_defaults=True):
    name: str
    site: str | None = None
    description: str | None = None
    params: list[str] | None = None
    steps: int | None = None
    unguarded_steps: int | None = None
    recorded: int | None = None
    runs: int | None = None
    held: int | None = None
    last_run: str | None = None
    last_stopped_at: int | None = None
    # Why the file cannot be used.
    error: str | None = None


def folder() -> Path:
    return home() / "macros"


def is_path(name: str) -> bool:
    return "/" in name or os.sep in name or name.lower().endswith(".json")


def path_of(name: str) -> Path:
    return folder() / f"{checked_name('macro', name)}.json"


def utc_timestamp() -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


def load(path: Path) -> Macro:
    """Read a macro. The file is never changed, even if it is damaged."""
    try:
        data = msgspec.json.decode(text.decode(path.read_bytes()))
        reject_newer_version(data, path, VERSION)
        return msgspec.convert(data, Macro)
    except FileNotFoundError:
        suggestion = nearest(path.stem, [each.stem for each in _stored_paths()])
        hint = f"Did you mean {suggestion!r}?" if suggestion else "Run macro list to see the stored ones."
        raise Failure("not_found", f"There is no macro at {path}.", hint) from None
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise files.DamagedFile(
            "io",
            f"{path} is damaged, or is not a macro: {error}.",
            "Correct the file or delete it. It was left as it is.",
        ) from None


async def save(path: Path, macro: Macro) -> bool:
    """Returns whether it replaced a macro. A file that `load` refuses is not replaced."""
    replacing = path.exists()
    if replacing:
        load(path)
    async with locked(folder() / ".lock"):
        counts = _load_counts(path, macro)
        _write(path, macro)
        counts.recorded += 1
        files.save(counts_path(path), counts)
    return replacing


async def replace(path: Path, old: Macro, new: Macro) -> None:
    """Store an edit of `old`, unless the file has been changed since that was read."""
    async with locked(folder() / ".lock"):
        if load(path) not in (old, new):
            raise Failure("io", f"{path} was changed during the run.", "Run the macro again.")
        _write(path, new)


def remove(path: Path) -> None:
    load(path)
    path.unlink()
    counts_path(path).unlink(missing_ok=True)


async def count_run(path: Path, macro: Macro, stopped_at: int | None) -> None:
    async with locked(folder() / ".lock"):
        counts = _load_counts(path, macro)
        counts.runs += 1
        counts.held += stopped_at is None
        counts.last_run, counts.last_stopped_at = utc_timestamp(), stopped_at
        files.save(counts_path(path), counts)


def counts_path(path: Path) -> Path:
    # Not .json, which both this tool and the Rust one would list as a macro.
    return path.with_name(f"{path.name.removesuffix('.json')}.runs")


def summarize(path: Path) -> MacroSummary:
    try:
        macro = load(path)
    except (Failure, OSError) as error:
        return MacroSummary(name=path.stem, error=str(error))
    summary = MacroSummary(
        name=path.stem,
        site=macro.site,
        description=macro.description,
        params=list(macro.params),
        steps=len(macro.steps),
        unguarded_steps=macro.unguarded_steps,
    )
    try:
        counts = _load_counts(path, macro)
    except (Failure, OSError) as error:
        summary.error = str(error)
        return summary
    for key in ("recorded", "runs", "held", "last_run", "last_stopped_at"):
        setattr(summary, key, getattr(counts, key))
    return summary


def list_summaries() -> list[MacroSummary]:
    return [summarize(path) for path in _stored_paths()]


def for_site(site: str) -> list[dict[str, Any]]:
    """The stored macros of `site` and of its parent domains."""
    return [
        {"name": each.name, "params": each.params, "runs": each.runs or 0, "held": each.held or 0}
        for each in list_summaries()
        if site_of(each.site or "") in with_parents(site)
    ]


def _write(path: Path, macro: Macro) -> None:
    files.write_private(path, msgspec.json.format(msgspec.json.encode(macro)) + b"\n", durable=True)


def _stored_paths() -> list[Path]:
    return sorted(folder().glob("[!.]*.json"))


def _load_counts(path: Path, macro: Macro) -> RunCounts:
    from hashlib import sha256

    digest = sha256(msgspec.json.encode(macro.steps)).hexdigest()[:16]
    counts = files.load(counts_path(path), RunCounts, _COUNTS_VERSION) or RunCounts()
    return counts if counts.digest == digest else RunCounts(recorded=counts.recorded, digest=digest)
