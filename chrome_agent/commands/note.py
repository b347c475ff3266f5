"""The `note` command, which keeps notes about a site as Markdown files that people may edit."""

from typing import Annotated

from msgspec import Meta

from chrome_agent.commands.base.common import show_message
from chrome_agent.commands.base.context import CommandContext
from chrome_agent.commands.base.declaration import CliSpec, CommandRequest, command
from chrome_agent.errors import Failure
from chrome_agent.features.notes.sites import site_of, sites_of
from chrome_agent.features.notes.storage import SiteNote, append_note, note_path, noted_sites, notes_for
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


class NoteReply(ReplyModel):
    message: str
    notes: list[SiteNote]
    path: str | None = None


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
    site, path = sites[0], note_path(sites[0])
    if request.add is not None:
        await append_note(site, context.engine.secrets.scrub(request.add))
    notes = notes_for(*sites)
    message = "Added to the notes" if request.add else "Notes" if notes else "No notes"
    return NoteReply(message=f"{message} on {site}", notes=notes, path=str(path))
