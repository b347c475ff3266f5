"""The file that keeps a page's HTTP logins and passkeys between engines. `close` deletes it."""

from pathlib import Path

import msgspec

from chrome_agent.browser.profile import AUTH_FILE
from chrome_agent.store import files

VERSION = 1


class HttpLogin(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    # A HostPattern. None for the browser's proxy, whichever that is.
    host: str | None = None
    proxy: bool = False
    username: str
    # One of these two is set. A password that has a source is never stored.
    password: str | None = None
    value_from: str | None = None


class Passkey(msgspec.Struct, frozen=True, kw_only=True, rename="camel", omit_defaults=True):
    """A credential, encoded with the keys that Chrome uses."""

    credential_id: str
    is_resident_credential: bool
    rp_id: str
    private_key: str
    sign_count: int
    user_handle: str | None = None
    user_name: str | None = None
    user_display_name: str | None = None


class AuthFile(msgspec.Struct, kw_only=True):
    version: int = VERSION
    # The tab that they apply to. A later tab of the same name starts without them.
    target: str
    logins: list[HttpLogin] = []
    # None while the page has no authenticator.
    passkeys: list[Passkey] | None = None


def load(folder: Path, target: str) -> AuthFile:
    stored = files.load(folder / AUTH_FILE, AuthFile, VERSION)
    return stored if stored and stored.target == target else AuthFile(target=target)


def save(folder: Path, state: AuthFile) -> None:
    if state.logins or state.passkeys is not None:
        files.save(folder / AUTH_FILE, state)
    else:
        (folder / AUTH_FILE).unlink(missing_ok=True)


def update(folder: Path, target: str, **changes: object) -> None:
    save(folder, msgspec.structs.replace(load(folder, target), **changes))
