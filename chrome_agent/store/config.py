"""`config.toml` in the state folder: what the user has set for every caller."""

import re
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from chrome_agent.errors import Failure, nearest
from chrome_agent.store import text
from chrome_agent.store.files import DamagedFile, newer_version_error
from chrome_agent.store.home import home

VERSION = 1
_FIX_HINT = "Correct the file or remove it; docs/config.md lists its keys."


class PolicyTable(msgspec.Struct, frozen=True, kw_only=True):
    """None sets no rule; an empty list allows nothing."""

    allow_origin: tuple[str, ...] | str | None = None
    deny_origin: tuple[str, ...] | str | None = None
    no_eval: bool = False
    read_only: bool = False
    files_root: tuple[str, ...] | str | None = None


class Config(msgspec.Struct, frozen=True, kw_only=True):
    """A value that is None was not set, and the code that reads it supplies the default."""

    version: Annotated[int, Meta(ge=1)] = VERSION
    idle_minutes: Annotated[float, Meta(ge=0, le=1e9)] | None = None
    log_retention_days: Annotated[float, Meta(ge=0, le=1e6)] | None = None
    private: bool | None = None
    policy: PolicyTable = PolicyTable()


_cached: tuple[bytes, Config] = (b"", Config())


def path() -> Path:
    return home() / "config.toml"


def load(file: Path | None = None) -> Config:
    """The file as it is now; the defaults when there is none. An unusable file raises a Failure."""
    global _cached
    file = file or path()
    try:
        data = file.read_bytes()
    except OSError as error:
        # A dangling symlink is an error, since its target may have held a policy.
        if isinstance(error, FileNotFoundError | NotADirectoryError) and not file.is_symlink():
            return Config()
        raise Failure("io", f"{file} cannot be read: {error.strerror}.", _FIX_HINT) from error
    if data != _cached[0]:
        _cached = (data, _parse(data, file))
    return _cached[1]


def _parse(data: bytes, file: Path) -> Config:
    import tomllib

    try:
        table = tomllib.loads(text.decode(data))
        version = table.get("version")
        if isinstance(version, int) and version > VERSION:
            raise newer_version_error(file, version, VERSION)
        table = _normalize_keys(table, Config)
        if isinstance(table.get("policy"), dict):
            table["policy"] = _normalize_keys(table["policy"], PolicyTable)
        return msgspec.convert(table, Config)
    except UnicodeDecodeError:
        raise DamagedFile("io", f"{file} is neither UTF-8 nor UTF-16.", "Save it as UTF-8.") from None
    except RecursionError:
        raise DamagedFile(
            "io", f"{file} is not valid: its values are nested too deeply.", _FIX_HINT
        ) from None
    except (ValueError, msgspec.ValidationError) as error:
        cause = re.sub(r" - at `\$\.(.*)`", r" for `\1`", str(error))
        raise DamagedFile("io", f"{file} is not valid: {cause}.", _FIX_HINT) from None


def _normalize_keys(table: dict[str, Any], kind: type[msgspec.Struct]) -> dict[str, Any]:
    """Keys may be spelled as the flags are. An unknown one may be a misspelt rule, so it is never skipped."""
    known, found = kind.__struct_fields__, {}
    for key, value in table.items():
        name = key.replace("-", "_")
        if name in found:
            raise ValueError(f"`{name}` is given twice")
        if name not in known:
            if name in PolicyTable.__struct_fields__:
                raise ValueError(f"`{key}` belongs under [policy]")
            if name in Config.__struct_fields__:
                raise ValueError(f"`{key}` belongs above [policy]")
            suggestion = nearest(name, known)
            raise ValueError(
                f"there is no key `{key[:80]}`" + (f" (`{suggestion}` is one)" if suggestion else "")
            )
        found[name] = value
    return found
