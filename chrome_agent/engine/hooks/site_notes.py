"""Site memory: the first goto to a host brings its notes and macros."""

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
_LIMIT = 4000
# CLI verbs have no conversation to remember by, so after such a pause the caller counts as new.
_FORGOTTEN = 1800.0


class ShownNotesFile(msgspec.Struct, kw_only=True):
    """What CLI verbs have been told in one run of a browser, and when each was last relevant."""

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
        known: dict[str, tuple[str, Json]] = {}
        for site in dict.fromkeys(site for url in urls for site in sites_of(url)):
            for note in notes_for(site):
                text = context.engine.secrets.scrub(note.text or "")
                note.text = (
                    text if len(text) <= _LIMIT else f"{text[:_LIMIT]}… (run note {note.host} for the rest)"
                )
                known[f"{note.host} {zlib.crc32(text.encode())}"] = ("notes", msgspec.to_builtins(note))
            known |= {f"macro {macro['name']}": ("macros", macro) for macro in for_site(site)}
        for key in _news(context, list(known)) if known else ():
            reply.setdefault(known[key][0], []).append(known[key][1])


def _news(context: CommandContext, keys: list[str]) -> list[str]:
    """Those that this caller has not been told, which from now on it has."""
    if context.client.frontend != "cli":
        heard = context.client.state(_ShownNotes).keys
        news = [key for key in keys if key not in heard]
        heard.update(news)
        return news
    chrome, now = context.pages.chrome, time.time()
    path, endpoint = chrome.profile.folder / "told.json", chrome.record.endpoint
    told = files.load_or_none(path, ShownNotesFile, VERSION)
    before = told.when if told and told.endpoint == endpoint else {}
    recent = {key: when for key, when in before.items() if now - when < _FORGOTTEN}
    files.save(path, ShownNotesFile(endpoint=endpoint, when=recent | dict.fromkeys(keys, now)))
    return [key for key in keys if key not in recent]
