"""Playwright's storage state, to and from a checkpoint."""

import json
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import msgspec

from chrome_agent.errors import Failure
from chrome_agent.features.checkpoints.format import Checkpoint, Cookie, StorageItem, WebStorage
from chrome_agent.features.checkpoints.playwright_databases import from_playwright, to_playwright
from chrome_agent.store import text
from chrome_agent.types import Json
from chrome_agent.urls import hostname, origin_of


class _PlaywrightOrigin(msgspec.Struct, rename="camel"):
    origin: str
    local_storage: list[StorageItem] = []
    databases: list[dict[str, Any]] = msgspec.field(default_factory=list, name="indexedDB")


class _PlaywrightState(msgspec.Struct):
    cookies: list[dict[str, Any]]
    origins: list[_PlaywrightOrigin] = []


def load_storage_state(path: Path, now: float, warnings: list[str]) -> Checkpoint:
    error_prefix = ""
    try:
        state = msgspec.convert(json.loads(text.decode(path.read_bytes())), _PlaywrightState)
        cookies = []
        for index, cookie in enumerate(state.cookies):
            error_prefix = f"cookie {index + 1}: "
            cookies.append(msgspec.convert(_to_chrome_cookie(cookie), Cookie))
            # Raises for a lone surrogate, which a checkpoint file could not hold.
            msgspec.json.encode(cookies[-1])
        origins: dict[str, WebStorage] = {}
        for each in state.origins:
            if origin := origin_of(each.origin):
                items = [StorageItem.of(item.name, item.value) for item in each.local_storage]
                origins.setdefault(origin, WebStorage()).local.extend(items)
                if each.databases:
                    error_prefix = f"the IndexedDB of {origin}: "
                    origins[origin].databases = [from_playwright(database) for database in each.databases]
            else:
                warnings.append(f"{each.origin[:100]!r} is no http or https origin, and was left out.")
    except (ValueError, TypeError, AttributeError, msgspec.ValidationError, RecursionError) as error:
        raise Failure(
            "bad_request",
            f"{path} is not a Playwright storage state: {error_prefix}{str(error)[:200]}.",
            'It is UTF-8 JSON like {"cookies": [...], "origins": [...]}, as storage_state() writes it.',
        ) from None
    return Checkpoint(saved_at=now, cookies=cookies, origins=origins)


def _to_chrome_cookie(cookie: Json) -> Json:
    cookie = {key: value for key, value in cookie.items() if value is not None}
    if "domain" not in cookie and isinstance(cookie.get("url"), str):
        url = urlsplit(cookie["url"])
        cookie = {
            "domain": hostname(cookie["url"]) or None,
            "path": url.path.rpartition("/")[0] + "/",
            "secure": url.scheme == "https",
        } | cookie
    if isinstance(site := cookie.get("partitionKey"), str):
        cross_site = cookie.get("_crHasCrossSiteAncestor", True)
        cookie["partitionKey"] = {"topLevelSite": site, "hasCrossSiteAncestor": cross_site}
    return cookie


def dump_storage_state(checkpoint: Checkpoint, warnings: list[str]) -> bytes:
    cookies = []
    for each in checkpoint.cookies:
        cookie = {"name": each.name, "value": each.value, "domain": each.domain, "path": each.path}
        attributes: Json = {"expires": each.expires, "httpOnly": each.http_only, "secure": each.secure}
        attributes["sameSite"] = each.same_site or "Lax"
        if key := each.partition_key:
            attributes |= {
                "partitionKey": key.top_level_site,
                "_crHasCrossSiteAncestor": key.has_cross_site_ancestor,
            }
        cookies.append(cookie | attributes)
    origins = []
    for origin, stored in checkpoint.origins.items():
        entry: Json = {
            "origin": origin,
            "localStorage": [{"name": n, "value": v} for n, v in (i.pair for i in stored.local)],
        }
        if databases := [to_playwright(each) for each in stored.databases or ()]:
            entry["indexedDB"] = [database for database, _ in databases]
            if left_out := sum(count for _, count in databases):
                warnings.append(
                    f"{left_out} IndexedDB records of {origin} have no place in Playwright's format."
                )
        if stored.local or databases:
            origins.append(entry)
    if checkpoint.passkeys:
        warnings.append("Passkeys were left out.")
    return json.dumps({"cookies": cookies, "origins": origins}, indent=2).encode() + b"\n"
