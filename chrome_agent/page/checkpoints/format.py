"""A checkpoint's file, and Playwright's storage state."""

import json
import re
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

import msgspec

from chrome_agent.cdp.connection import Json
from chrome_agent.errors import Failure
from chrome_agent.store import files, text
from chrome_agent.store.home import checked_name, home

VERSION = 1
_SURROGATE = re.compile("[\ud800-\udfff]")


class Partition(msgspec.Struct, frozen=True, rename="camel"):
    top_level_site: str
    has_cross_site_ancestor: bool = True


class Cookie(msgspec.Struct, kw_only=True, rename="camel", omit_defaults=True):
    """With Chrome's own keys."""

    name: str
    value: str
    domain: str
    path: str = "/"
    # Negative for one that ends with the session.
    expires: Annotated[float, msgspec.Meta(ge=-1e12, le=1e12)] = -1
    http_only: bool = False
    secure: bool = False
    same_site: Literal["Strict", "Lax", "None"] | None = None
    partition_key: Partition | None = None

    @property
    def identity(self) -> tuple[object, ...]:
        return self.name, self.domain.lower(), self.path, self.partition_key


class Item(msgspec.Struct, omit_defaults=True):
    name: str
    value: str
    # Both are JSON strings, since UTF-8 cannot hold the lone surrogates that compressed text has.
    escaped: bool = False

    @classmethod
    def of(cls, name: str, value: str) -> "Item":
        return (
            cls(json.dumps(name), json.dumps(value), True)
            if _SURROGATE.search(name + value)
            else cls(name, value)
        )

    @property
    def pair(self) -> tuple[str, str]:
        return (json.loads(self.name), json.loads(self.value)) if self.escaped else (self.name, self.value)


class Storage(msgspec.Struct):
    local: list[Item] = []
    session: list[Item] = []


class Checkpoint(msgspec.Struct, kw_only=True):
    version: int = VERSION
    saved_at: float
    url: str | None = None
    scroll: tuple[float, float] = (0, 0)
    cookies: list[Cookie]
    origins: dict[str, Storage]
    # Origins that could not be read, which a restore therefore leaves alone.
    unread: list[str] = []


def folder() -> Path:
    return home() / "checkpoints"


def path_of(name: str) -> Path:
    return folder() / f"{checked_name('checkpoint', name)}.json"


def load(name: str) -> Checkpoint | None:
    return files.load(path_of(name), Checkpoint, VERSION)


def origin_of(url: str) -> str | None:
    """As a page spells it; None unless it is http or https."""
    try:
        parts = urlsplit(url.strip())
        port, host = parts.port, (parts.hostname or "").encode("idna").decode()
    except ValueError:
        return None
    usual = {"http": 80, "https": 443}.get(parts.scheme)
    if not usual or not host:
        return None
    return f"{parts.scheme}://{f'[{host}]' if ':' in host else host}{f':{port}' if port not in (None, usual) else ''}"


class _Origin(msgspec.Struct, rename="camel"):
    origin: str
    local_storage: list[Item] = []
    databases: list[Any] = msgspec.field(default_factory=list, name="indexedDB")


class _State(msgspec.Struct):
    cookies: list[dict[str, Any]]
    origins: list[_Origin] = []


def from_playwright(path: Path, now: float, warnings: list[str]) -> Checkpoint:
    place = ""
    try:
        state = msgspec.convert(json.loads(text.decode(path.read_bytes())), _State)
        cookies = []
        for at, cookie in enumerate(state.cookies):
            place = f"cookie {at + 1}: "
            cookies.append(msgspec.convert(_as_chrome(cookie), Cookie))
            msgspec.json.encode(cookies[-1])
        origins: dict[str, Storage] = {}
        for each in state.origins:
            if origin := origin_of(each.origin):
                items = [Item.of(item.name, item.value) for item in each.local_storage]
                origins.setdefault(origin, Storage()).local.extend(items)
            else:
                warnings.append(f"{each.origin[:100]!r} is no http or https origin, and was left out.")
            if each.databases:
                warnings.append(f"The IndexedDB of {each.origin[:100]} was left out.")
    except (ValueError, msgspec.ValidationError, RecursionError) as error:
        raise Failure(
            "bad_request",
            f"{path} is not a Playwright storage state: {place}{str(error)[:200]}.",
            'It is UTF-8 JSON like {"cookies": [...], "origins": [...]}, as storage_state() writes it.',
        ) from None
    return Checkpoint(saved_at=now, cookies=cookies, origins=origins)


def _as_chrome(cookie: Json) -> Json:
    cookie = {key: value for key, value in cookie.items() if value is not None}
    if "domain" not in cookie and isinstance(cookie.get("url"), str):
        url = urlsplit(cookie["url"])
        cookie = {
            "domain": url.hostname,
            "path": url.path.rpartition("/")[0] + "/",
            "secure": url.scheme == "https",
        } | cookie
    if isinstance(site := cookie.get("partitionKey"), str):
        across = cookie.get("_crHasCrossSiteAncestor", True)
        cookie["partitionKey"] = {"topLevelSite": site, "hasCrossSiteAncestor": across}
    return cookie


def to_playwright(checkpoint: Checkpoint) -> bytes:
    cookies = []
    for each in checkpoint.cookies:
        cookie = {"name": each.name, "value": each.value, "domain": each.domain, "path": each.path}
        more: Json = {"expires": each.expires, "httpOnly": each.http_only, "secure": each.secure}
        more["sameSite"] = each.same_site or "Lax"
        if key := each.partition_key:
            more |= {
                "partitionKey": key.top_level_site,
                "_crHasCrossSiteAncestor": key.has_cross_site_ancestor,
            }
        cookies.append(cookie | more)
    origins = [
        {
            "origin": origin,
            "localStorage": [{"name": n, "value": v} for n, v in (i.pair for i in stored.local)],
        }
        for origin, stored in checkpoint.origins.items()
        if stored.local
    ]
    return json.dumps({"cookies": cookies, "origins": origins}, indent=2).encode() + b"\n"
