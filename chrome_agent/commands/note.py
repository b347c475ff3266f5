"""note: what is worth remembering about a site, as Markdown files that people may edit."""

import os
import time
from pathlib import Path
from typing import Annotated

from msgspec import Meta

from chrome_agent.commands.base.common import show_message
from chrome_agent.commands.base.context import CommandContext
from chrome_agent.commands.base.declaration import CliSpec, CommandRequest, command
from chrome_agent.errors import Failure
from chrome_agent.macros.sites import site_of, sites_of, with_parents
from chrome_agent.store import files, text
from chrome_agent.store.home import home
from chrome_agent.store.locks import locked
from chrome_agent.types import Json, ReplyModel


class NoteRequest(CommandRequest, frozen=True, kw_only=True):
    """Read or add to the notes on a site. The first goto to it returns them.

    Without a host it lists the sites that have notes.
    """

    host: Annotated[str, Meta(description="example.com, localhost:3000 or a URL.")] | None = None
    add: Annotated[str, Meta(pattern=r"\S", description="Text to append.")] | None = None

    def check(self) -> None:
        if self.host is None and self.add is not None:
            raise Failure("bad_request", "note needs `host` to add to.", "Write note example.com --add TEXT.")
        if self.host is not None and site_of(self.host) is None:
            raise Failure("bad_request", f"{self.host[:80]!r} is not a host.", "Give one like example.com.")

    def traits(self) -> Json:
        return {"writes_files": False, "repeatable": True} if self.add is None else {}


class SiteNote(ReplyModel):
    host: str
    path: str
    # Since the file last changed.
    age_days: int
    text: str | None = None


class NoteReply(ReplyModel):
    message: str
    notes: list[SiteNote]
    path: str | None = None


def notes_for(*sites: str) -> list[SiteNote]:
    """Each site's own, then those of its parent domains."""
    found = []
    for each in dict.fromkeys(name for site in sites for name in with_parents(site)):
        if written := _read(_path(each)).strip():
            found.append(_described(_path(each)))
            found[-1].host, found[-1].text = each, written
    return found


def noted_sites() -> list[SiteNote]:
    """Without their text."""
    return [_described(path) for path in sorted((home() / "notes").glob("[!.]*.md"))]


@command(
    "note",
    CliSpec('note example.com --add "The search box needs Enter"', ("host",), show=show_message),
    group="Automate",
    needs="nothing",
    writes_files=True,
)
async def note(request: NoteRequest, context: CommandContext) -> NoteReply:
    sites = sites_of(request.host or "")
    if not sites:
        notes = noted_sites()
        return NoteReply(message=f"Sites with notes: {len(notes)}", notes=notes)
    site, path = sites[0], _path(sites[0])
    if request.add is not None:
        line = "\n  ".join(context.engine.secrets.scrub(request.add).strip().removeprefix("- ").splitlines())
        async with locked(path.parent / ".lock"):
            before = _read(path).rstrip()
            # The file may be a link into the user's own repository.
            files.write_private(
                Path(os.path.realpath(path)), f"{before}\n- {line}\n".lstrip("\n").encode(), durable=True
            )
    notes = notes_for(*sites)
    message = "Added to the notes" if request.add else "Notes" if notes else "No notes"
    return NoteReply(message=f"{message} on {site}", notes=notes, path=str(path))


def _path(site: str) -> Path:
    return home() / "notes" / f"{site.replace(':', '_')}.md"


def _read(path: Path) -> str:
    try:
        return text.decode(path.read_bytes()).replace("\r\n", "\n")
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except UnicodeDecodeError:
        raise files.DamagedFile("io", f"{path} is neither UTF-8 nor UTF-16.", "Save it as UTF-8.") from None


def _described(path: Path) -> SiteNote:
    age = max(0, int(time.time() - path.stat().st_mtime) // 86_400)
    return SiteNote(host=path.stem.replace("localhost_", "localhost:"), path=str(path), age_days=age)
