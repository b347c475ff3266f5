"""`value_from`: secrets that are fetched here, so that the caller never holds them."""

import asyncio
import re
import shutil
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Annotated, NamedTuple

import msgspec
from msgspec import Meta

from chrome_agent.errors import Failure
from chrome_agent.secrets.hosts import HostPattern

ValueFrom = Annotated[
    str,
    Meta(description="In place of value, a secret: `env:NAME` or `bitwarden:HOST:username|password|totp`."),
]

_PREFIX = "CHROME_AGENT_SECRET_"
_ENV = re.compile(rf"env:(?:{_PREFIX})?(\w+)", re.ASCII)
_BITWARDEN = re.compile(r"bitwarden:(?:(.+)@)?([^@]+):(username|password|totp)")
# Time reserved before the deadline, so that a slow vault is not blamed on the page.
_RESERVE_S = 0.1


class FetchedSecret(NamedTuple):
    value: str
    hosts: tuple[HostPattern, ...]


class _EnvVariable(NamedTuple):
    name: str


class _VaultField(NamedTuple):
    account: str | None
    host: HostPattern
    field: str


def parse_source(source: str) -> _EnvVariable | _VaultField:
    if match := _ENV.fullmatch(source):
        return _EnvVariable(_PREFIX + match[1])
    if (
        (match := _BITWARDEN.fullmatch(source))
        and (host := HostPattern.parse(match[2]))
        and not host.wildcard
    ):
        return _VaultField(match[1], host, match[3])
    # The error does not quote `source`, which may be the secret itself, given under the wrong key.
    raise Failure(
        "bad_request",
        "value_from names no source.",
        f"Write env:NAME (for ${_PREFIX}NAME) or bitwarden:HOST:password, with username or totp likewise.",
    )


def check_value_or_source(value: object, source: str | None, owner: str) -> None:
    if value is None and source is None:
        raise Failure("bad_request", f"{owner} needs `value`.", "Give value, or value_from for a secret.")
    if value is not None and source is not None:
        raise Failure("bad_request", f"{owner} has both value and value_from.", "Give one of them.")
    if source is not None:
        parse_source(source)


async def fetch_secret(source: str, env: Mapping[str, str], deadline: float) -> FetchedSecret:
    """`deadline` is on the monotonic clock, and only a vault needs it."""
    parsed = parse_source(source)
    if isinstance(parsed, _EnvVariable):
        fetched = _read_variable(parsed.name, env)
    else:
        try:
            async with asyncio.timeout(deadline - time.monotonic() - _RESERVE_S):
                fetched = await _read_vault(parsed, env)
        except TimeoutError:
            raise Failure(
                "timeout", "bw did not answer in time. Nothing was filled.", "Give a longer timeout."
            ) from None
    return fetched


def _read_variable(name: str, env: Mapping[str, str]) -> FetchedSecret:
    name = name if name in env else name.upper()
    if not env.get(name):
        known = [
            key.removeprefix(_PREFIX) for key in env if key.startswith(_PREFIX) and f"{key}_HOSTS" in env
        ]
        raise Failure(
            "not_found",
            f"{name} is not set, or is empty."
            + (f" There are: {', '.join(sorted(known))}." if known else ""),
            f"Ask the user to set it, and {name}_HOSTS, where chrome-agent is started.",
        )
    words = env.get(f"{name}_HOSTS", "").replace(",", " ").replace(";", " ").split()
    hosts = tuple(filter(None, map(HostPattern.parse, words)))
    if not words or len(hosts) < len(words):
        raise Failure(
            "denied",
            f"{name}_HOSTS {'is not a list of hosts' if words else 'is not set'}, so the secret may go nowhere.",
            "Ask the user to set it to the secret's hosts, such as example.com,*.example.com.",
        )
    if re.search("[\ud800-\udfff]", env[name]):
        raise Failure("bad_request", f"{name} is not UTF-8.", "Ask the user to set it again, as UTF-8.")
    return FetchedSecret(env[name], hosts)


class _VaultUri(msgspec.Struct):
    uri: str | None = None


class _VaultLogin(msgspec.Struct):
    username: str | None = None
    password: str | None = None
    totp: str | None = None
    uris: list[_VaultUri] | None = None


class _VaultItem(msgspec.Struct):
    id: str
    login: _VaultLogin | None = None


async def _read_vault(request: _VaultField, env: Mapping[str, str]) -> FetchedSecret:
    host = request.host
    listed = await _run_bw(env, "list", "items", "--url", str(host._replace(scheme=host.scheme or "https")))
    try:
        items = msgspec.json.decode(listed, type=list[_VaultItem])
    except (msgspec.DecodeError, UnicodeDecodeError):
        raise Failure(
            "io", "bw did not print a list of items.", "Ask the user to check that `bw list items` works."
        ) from None
    found = [
        (item.id, item.login, hosts)
        for item in items
        if item.login
        and (hosts := _matching_hosts(item.login, host))
        and request.account in (None, item.login.username)
    ]
    if not found:
        raise Failure(
            "not_found",
            f"The vault has no login for {host}{' with that username' if request.account else ''}.",
            f"Ask the user to add {host} to the login's websites and run `bw sync`, or to log in by hand.",
            handoff="missing_item",
        )
    if len(found) > 1:
        raise Failure(
            "ambiguous",
            f"The vault has {len(found)} logins for {host}.",
            f"Ask the user which, and write bitwarden:USERNAME@{host}:{request.field}.",
            handoff="several_items",
        )
    id, login, hosts = found[0]
    value = getattr(login, request.field)
    if value and request.field == "totp":
        value = (await _run_bw(env, "get", "totp", id)).decode(errors="replace").strip()
    if not value:
        raise Failure(
            "not_found",
            f"The vault's login for {host} has no {request.field}.",
            "Ask the user to add it, or to enter it by hand.",
            handoff="missing_field",
        )
    return FetchedSecret(value, hosts)


def _matching_hosts(login: _VaultLogin, host: HostPattern) -> tuple[HostPattern, ...]:
    """`host`, if the login names it. bw's own matching includes every other host of the domain too."""
    saved = filter(None, (HostPattern.parse(each.uri or "") for each in login.uris or ()))
    return tuple(
        # A login saved for https is not sent in the clear.
        HostPattern(host.name, "https" if each.scheme == "https" else host.scheme, each.port or host.port)
        for each in saved
        if each.name.removeprefix("www.") == host.name.removeprefix("www.")
        and (not each.port or host.port in (None, each.port))
    )


async def _run_bw(env: Mapping[str, str], *arguments: str) -> bytes:
    program = shutil.which("bw", path=env.get("PATH"))
    if program is None:
        raise Failure(
            "unsupported",
            "Bitwarden's bw command is not on PATH.",
            "Ask the user to install it (npm install -g @bitwarden/cli), or to log in by hand.",
            handoff="not_installed",
        )
    process = await asyncio.create_subprocess_exec(
        *(program, *arguments, "--nointeraction"),
        stdin=asyncio.subprocess.DEVNULL,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.PIPE,
        env={key: value for key, value in env.items() if not key.startswith(_PREFIX)},
    )
    try:
        out, err = await process.communicate()
    finally:
        with suppress(ProcessLookupError):
            process.kill()
    message = err.decode(errors="replace").strip().rpartition("\n")[2]
    unlock = "`export BW_SESSION=$(bw unlock --raw)` where chrome-agent is started"
    if "not logged in" in message:
        raise Failure(
            "denied",
            "Nobody is logged in to Bitwarden.",
            f"Ask the user to run `bw login`, then {unlock}.",
            handoff="logged_out",
        )
    if "Vault is locked" in message:
        raise Failure(
            "denied",
            "The Bitwarden vault is locked.",
            f"Ask the user to run {unlock}. Never ask for the master password.",
            handoff="locked",
        )
    if process.returncode:
        raise Failure(
            "io", f"bw failed: {message[:200] or 'it gave no reason.'}", "Tell the user.", handoff="failed"
        )
    return out
