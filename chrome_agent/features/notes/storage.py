"""Notes on sites: a Markdown file for each in the state folder, which people may edit."""

import os
import time
from pathlib import Path

from chrome_agent.features.notes.sites import with_parents
from chrome_agent.store import files, text
from chrome_agent.store.home import home
from chrome_agent.store.locks import locked
from chrome_agent.types import ReplyModel


class SiteNote(ReplyModel):
    host: str
    path: str
    # Days since the file last changed.
    age_days: int
    text: str | None = None


def notes_for(*sites: str) -> list[SiteNote]:
    """The notes of each site, followed by those of its parent domains."""
    notes = []
    for each in dict.fromkeys(name for site in sites for name in with_parents(site)):
        if content := _read(note_path(each)).strip():
            notes.append(_describe_file(note_path(each)))
            notes[-1].host, notes[-1].text = each, content
    return notes


async def append_note(site: str, note: str) -> None:
    path, line = note_path(site), "\n  ".join(note.strip().removeprefix("- ").splitlines())
    async with locked(path.parent / ".lock"):
        before = _read(path).rstrip()
        # The file may be a link into the user's own repository.
        files.write_private(
            Path(os.path.realpath(path)), f"{before}\n- {line}\n".lstrip("\n").encode(), durable=True
        )


def noted_sites() -> list[SiteNote]:
    """An entry for every site that has notes, without the text."""
    return [_describe_file(path) for path in sorted((home() / "notes").glob("[!.]*.md"))]


def note_path(site: str) -> Path:
    return home() / "notes" / f"{site.replace(':', '_')}.md"


def _read(path: Path) -> str:
    try:
        return text.decode(path.read_bytes()).replace("\r\n", "\n")
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except UnicodeDecodeError:
        raise files.DamagedFile("io", f"{path} is neither UTF-8 nor UTF-16.", "Save it as UTF-8.") from None


def _describe_file(path: Path) -> SiteNote:
    age = max(0, int(time.time() - path.stat().st_mtime) // 86_400)
    return SiteNote(host=path.stem.replace("localhost_", "localhost:"), path=str(path), age_days=age)
