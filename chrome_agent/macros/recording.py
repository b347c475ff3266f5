"""Reading and writing recordings: JSON lines, each a request and its reply."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from chrome_agent.errors import Failure
from chrome_agent.macros.format import RecordedTarget, reject_newer_version
from chrome_agent.macros.locators import LocatorOrReason
from chrome_agent.macros.observation import Shown
from chrome_agent.macros.secret_params import SecretParamNames, parameterize_secrets
from chrome_agent.secrets.redaction import Secrets
from chrome_agent.store import files, text
from chrome_agent.store.home import private_folder
from chrome_agent.types import Json

# Version 2 adds `shown` and `target`, and its replies hold verdicts that read a message's tone.
VERSION = 2


class RecordedCommand(msgspec.Struct, kw_only=True, omit_defaults=True):
    cmd: Json
    # Empty for a line that is a bare request.
    response: Json
    # The Rust tool writes no version, and leaves secrets in `cmd`.
    version: int | None = None
    page: str = "default"
    # The placeholders in `cmd` that stand for secrets.
    secrets: list[str] = []
    # The locator for each uid in `cmd`.
    located: dict[str, LocatorOrReason] = {}
    # For an action: what it brought up, and the control that it was aimed at.
    shown: Shown | None = None
    target: RecordedTarget | None = None

    def locator(self, uid: str) -> LocatorOrReason:
        reply = self.response
        if uid in self.located:
            return self.located[uid]
        if reply.get("uid", uid) == uid and reply.get("role") and reply.get("name") and self.cmd.get("uid"):
            return {"role": str(reply["role"]), "name": str(reply["name"])}
        return f"the role and name of {uid} were not recorded"


class OmittedCommand(msgspec.Struct):
    index: int
    cmd: str
    reason: str


class _RecordedLanding(msgspec.Struct):
    requested: str | None = None


class _RecordedPopup(msgspec.Struct):
    page: str


class _RecordedMessage(msgspec.Struct):
    text: str
    tone: str


class RecordedReply(msgspec.Struct):
    """The keys of a reply that MacroBuilder reads, with the types that it relies on."""

    ok: Any = None
    code: Any = None
    verdict: str | None = None
    verdict_reason: str | None = None
    next: Any = None
    delivery: Any = None
    dispatched: Any = None
    uid: Any = None
    role: str | None = None
    name: str | None = None
    value: Any = None
    values: list[Json] | None = None
    url: Any = None
    landed: _RecordedLanding | None = None
    opened: list[_RecordedPopup] = []
    downloaded: Any = None
    submitted: Any = None
    changed: Any = None
    matches: Any = None
    messages: list[_RecordedMessage] = []


def append(path: Path, entry: RecordedCommand | None) -> None:
    """With None, only makes sure that the file can be appended to."""
    private_folder(path.parent)
    with open(path, "a+b", buffering=0, opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        if entry is None:
            return
        line = msgspec.json.encode(entry) + b"\n"
        if path.is_file():
            path.chmod(0o600)
            # If a crash cut the last line short, start a new line so that this entry stays readable.
            if file.seek(0, os.SEEK_END) and file.seek(-1, os.SEEK_END) >= 0 and file.read(1) != b"\n":
                line = b"\n" + line
        file.write(line)


def read(path: Path) -> list[RecordedCommand]:
    """Every entry, or a refusal that names the line. Blank lines and those that start with # are skipped."""
    try:
        lines = text.decode(path.read_bytes()).split("\n")
    except FileNotFoundError:
        raise Failure(
            "not_found", f"There is no recording at {path}.", "Make one with pipe --record FILE."
        ) from None
    except UnicodeDecodeError:
        raise files.DamagedFile("io", f"{path} is neither UTF-8 nor UTF-16.", "Save it as UTF-8.") from None
    entries: list[RecordedCommand] = []
    for number, line in enumerate(lines, 1):
        line = line.lstrip("\ufeff").strip()
        if line.startswith("[") and not entries:
            raise files.DamagedFile(
                "io",
                f"{path} begins a JSON array at line {number}, and a recording is one object a line.",
                "Run an array of commands with batch. The file was left as it is.",
            )
        if line and not line.startswith("#"):
            try:
                entries.append(_parse_entry(msgspec.json.decode(line), path))
            except (msgspec.DecodeError, RecursionError) as error:
                raise files.DamagedFile(
                    "io",
                    f"{path} is damaged at line {number}: {error}.",
                    "Correct or delete that line. The file was left as it is.",
                ) from None
    return entries


def redact_entries(
    entries: list[RecordedCommand], names: SecretParamNames, secrets: Secrets
) -> Iterator[RecordedCommand]:
    """Replace the secrets in the Rust tool's entries with placeholders, and add their values to `secrets`."""
    for entry in entries:
        if entry.version is None and entry.response:
            entry.cmd, entry.secrets = parameterize_secrets(entry.cmd, entry.response, secrets, names)
            secrets.add(names.values[name] for name in entry.secrets)
        yield entry


def _parse_entry(data: Any, path: Path) -> RecordedCommand:
    if isinstance(data, dict) and isinstance(data.get("cmd"), str):
        data = {"cmd": data, "response": {}}
    reject_newer_version(data, path, VERSION)
    entry = msgspec.convert(data, RecordedCommand)
    msgspec.convert(entry.response, RecordedReply)
    if not isinstance(entry.cmd.get("cmd"), str):
        raise msgspec.ValidationError("the request has no `cmd`")
    entry.page = str(entry.cmd.get("page") or entry.page)
    return entry
