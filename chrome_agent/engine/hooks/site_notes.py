"""Adds a site's notes and macros to the reply of a caller's first goto to that site."""

import time
import zlib
from dataclasses import dataclass, field

import msgspec

from chrome_agent.commands.base.context import CommandContext
from chrome_agent.engine.hooks.base import Hook
from chrome_agent.features.notes.sites import sites_of
from chrome_agent.features.notes.storage import notes_for
from chrome_agent.macros.library import for_site
from chrome_agent.store import files
from chrome_agent.types import Json

VERSION = 1
_MAX_NOTE_CHARS = 4000
# CLI calls share no client, so a caller counts as new after a pause this long.
_SHOW_AGAIN_AFTER_S = 1800.0


class ShownNotesFile(msgspec.Struct, kw_only=True):
    """The notes shown to CLI callers in one run of a browser, and when each was last relevant."""

    version: int = VERSION
    endpoint: str
    when: dict[str, float] = {}


@dataclass
class _ShownNotes:
    keys: set[str] = field(default_factory=set)


class SiteNotesHook(Hook):
    async def amend_reply(self, context: CommandContext, reply: Json) -> None:
        if context.command.name not in ("goto", "navigate_and_read") or "landed" not in reply:
            return
        if context.parent and context.parent.command.name != "batch":
            return
        urls = [url for key in ("final", "requested") if (url := reply["landed"][key]).startswith("http")]
        available: dict[str, tuple[str, Json]] = {}
        for site in dict.fromkeys(site for url in urls for site in sites_of(url)):
            for note in notes_for(site):
                text = context.engine.secrets.scrub(note.text or "")
                note.text = (
                    text
                    if len(text) <= _MAX_NOTE_CHARS
                    else f"{text[:_MAX_NOTE_CHARS]}… (run note {note.host} for the rest)"
                )
                available[f"{note.host} {zlib.crc32(text.encode())}"] = ("notes", msgspec.to_builtins(note))
            available |= {f"macro {macro['name']}": ("macros", macro) for macro in for_site(site)}
        for key in _take_unshown(context, list(available)) if available else ():
            reply.setdefault(available[key][0], []).append(available[key][1])


def _take_unshown(context: CommandContext, keys: list[str]) -> list[str]:
    """Return the keys that this caller has not been shown, and mark them as shown."""
    if context.client.frontend != "cli":
        shown = context.client.state(_ShownNotes).keys
        unshown = [key for key in keys if key not in shown]
        shown.update(unshown)
        return unshown
    chrome, now = context.pages.chrome, time.time()
    path, endpoint = chrome.profile.folder / "told.json", chrome.record.endpoint
    stored = files.load_or_none(path, ShownNotesFile, VERSION)
    before = stored.when if stored and stored.endpoint == endpoint else {}
    recent = {key: when for key, when in before.items() if now - when < _SHOW_AGAIN_AFTER_S}
    files.save(path, ShownNotesFile(endpoint=endpoint, when=recent | dict.fromkeys(keys, now)))
    return [key for key in keys if key not in recent]
