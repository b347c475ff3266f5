"""The format of a checkpoint file, and where such files are stored."""

import json
import re
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from chrome_agent.features.auth.auth_file import Passkey
from chrome_agent.store import files
from chrome_agent.store.home import checked_name, home

# Version 2 added IndexedDB and passkeys.
VERSION = 2
_SURROGATE = re.compile("[\ud800-\udfff]")


class CookiePartition(msgspec.Struct, frozen=True, rename="camel"):
    top_level_site: str
    has_cross_site_ancestor: bool = True


class Cookie(msgspec.Struct, kw_only=True, rename="camel", omit_defaults=True):
    """A cookie, encoded with the keys that Chrome uses."""

    name: str
    value: str
    domain: str
    path: str = "/"
    # Negative for a session cookie.
    expires: Annotated[float, msgspec.Meta(ge=-1e12, le=1e12)] = -1
    http_only: bool = False
    secure: bool = False
    same_site: Literal["Strict", "Lax", "None"] | None = None
    partition_key: CookiePartition | None = None

    @property
    def identity(self) -> tuple[object, ...]:
        return self.name, self.domain.lower(), self.path, self.partition_key


class StorageItem(msgspec.Struct, omit_defaults=True):
    name: str
    value: str
    # Whether name and value are JSON strings. UTF-8 cannot hold the lone surrogates in compressed text.
    escaped: bool = False

    def __post_init__(self) -> None:
        """Reject a damaged item while the file is read, before a restore has removed anything."""
        if not all(isinstance(each, str) for each in self.pair):
            raise ValueError("an escaped item is not a JSON string")

    @classmethod
    def of(cls, name: str, value: str) -> "StorageItem":
        return (
            cls(json.dumps(name), json.dumps(value), True)
            if _SURROGATE.search(name + value)
            else cls(name, value)
        )

    @property
    def pair(self) -> tuple[str, str]:
        return (json.loads(self.name), json.loads(self.value)) if self.escaped else (self.name, self.value)


class StoreIndex(msgspec.Struct, kw_only=True, rename="camel"):
    name: str
    key_path: str | list[str]
    unique: bool = False
    multi_entry: bool = False


class ObjectStore(msgspec.Struct, kw_only=True, rename="camel"):
    name: str
    key_path: str | list[str] | None = None
    auto_increment: bool = False
    indexes: list[StoreIndex] = []
    # JSON text of [key, value] pairs in the encoding of indexed-db.js. It is text because of lone surrogates.
    records: str = "[]"

    def __post_init__(self) -> None:
        """Reject damaged records while the file is read, before a restore has removed anything."""
        pairs = json.loads(self.records)
        if not (isinstance(pairs, list) and all(isinstance(each, list) and len(each) == 2 for each in pairs)):
            raise ValueError("the records of an object store are not pairs")


class Database(msgspec.Struct, kw_only=True):
    name: str
    version: Annotated[int, msgspec.Meta(ge=1)]
    stores: list[ObjectStore] = []


class WebStorage(msgspec.Struct):
    local: list[StorageItem] = []
    session: list[StorageItem] = []
    # None if IndexedDB was not read, and a restore therefore leaves it alone.
    databases: list[Database] | None = None


class Checkpoint(msgspec.Struct, kw_only=True):
    version: int = VERSION
    saved_at: float
    url: str | None = None
    scroll: tuple[float, float] = (0, 0)
    cookies: list[Cookie]
    origins: dict[str, WebStorage]
    # Origins that could not be read, which a restore therefore leaves alone.
    unread: list[str] = []
    # Whether an origin that is not listed had no IndexedDB either.
    covers_indexed_db: bool = False
    # None if the page had no authenticator.
    passkeys: list[Passkey] | None = None


def checkpoints_folder() -> Path:
    return home() / "checkpoints"


def checkpoint_path(name: str) -> Path:
    return checkpoints_folder() / f"{checked_name('checkpoint', name)}.json"


def load_checkpoint(name: str) -> Checkpoint | None:
    return files.load(checkpoint_path(name), Checkpoint, VERSION)
