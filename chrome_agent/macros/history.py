"""The commands that an engine has run on one browser, kept so that a macro can be built from them afterwards."""

from collections import deque
from pathlib import Path
from typing import Any

import msgspec

from chrome_agent.browser.profile import Profile
from chrome_agent.macros import locators, recording, secret_params, successor
from chrome_agent.macros.observation import Observation, summarize
from chrome_agent.macros.recording import RecordedCommand
from chrome_agent.secrets.redaction import Secrets
from chrome_agent.store import files

_VERSION = 1
_MAX_ENTRIES = 500
_RECORDED_REPLY_KEYS = frozenset(recording.RecordedReply.__struct_fields__)


class ObservedRequest(dict[str, Any]):
    """A request of a macro's, on which the engine leaves what the command saw of the page."""

    observation = Observation()


class InternalRequest(ObservedRequest):
    """A request that a macro makes for its own checking, which is left out of the history and recordings."""


class _HistoryFile(msgspec.Struct, kw_only=True):
    version: int = _VERSION
    first: int
    entries: list[RecordedCommand]


class CommandHistory:
    def __init__(self, browser: str, secrets: Secrets) -> None:
        self.secret_names = secret_params.SecretParamNames()
        # Set when the history holds CLI commands. It is then saved, since the next one may reach another engine.
        self.persistent = False
        self._profile = Profile(browser)
        self._secrets = secrets
        self._recent: deque[tuple[RecordedCommand, Observation]] = deque(maxlen=_MAX_ENTRIES)
        self._count = 0

    @property
    def _path(self) -> Path:
        return self._profile.folder / "steps.json"

    def add(self, entry: RecordedCommand, seen: Observation) -> None:
        """`seen` is searched only if the entry is asked for."""
        brief = {key: value for key, value in entry.response.items() if key in _RECORDED_REPLY_KEYS}
        self._recent.append((msgspec.structs.replace(entry, response=brief), seen))
        self._count += 1

    def with_observation(self, entry: RecordedCommand, seen: Observation) -> RecordedCommand:
        tree, effect = seen
        if tree is None:
            return entry
        uids = [holder[key] for holder, key in locators.uid_fields(entry.cmd)]
        uid = entry.response.get("uid") if "verdict" in entry.response else None
        return msgspec.structs.replace(
            entry,
            located={uid: locators.locator_for(tree, uid, self._secrets.scrub) for uid in uids},
            shown=summarize(effect, self._scrub) if effect else None,
            target=successor.describe_target(tree, uid, self._scrub) if uid else None,
        )

    def _scrub(self, text: str) -> str:
        return secret_params.scrub_text(text, self._secrets, self.secret_names)

    def redacted(self, entry: RecordedCommand) -> RecordedCommand:
        return msgspec.structs.replace(
            entry,
            version=recording.VERSION,
            cmd=secret_params.scrub_request(entry.cmd, self._secrets),
            response=secret_params.scrub_reply(entry.response, self._secrets, self.secret_names),
            located={uid: self._secrets.scrub_reply(each) for uid, each in entry.located.items()},
        )

    def entries(self) -> tuple[int, list[RecordedCommand]]:
        """The number of the first entry that is still kept, and the entries."""
        stored = files.load_or_none(self._path, _HistoryFile, _VERSION) if self.persistent else None
        stored = stored or _HistoryFile(first=0, entries=[])
        entries = [*stored.entries, *(self.with_observation(*each) for each in self._recent)][-_MAX_ENTRIES:]
        return stored.first + len(stored.entries) + self._count - len(entries), entries

    def save(self) -> None:
        if self.persistent and self._recent and self._profile.load():
            first, entries = self.entries()
            files.save(
                self._path, _HistoryFile(first=first, entries=[self.redacted(each) for each in entries])
            )
            self._recent.clear()
            self._count = 0

    def delete_saved(self) -> None:
        self._path.unlink(missing_ok=True)
