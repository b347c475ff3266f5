"""How a profile begins: empty, as a copy of another's logins, or as one to be thrown away."""

import math
import shutil
from contextlib import suppress
from pathlib import Path

from chrome_agent.browser import cookie_db
from chrome_agent.browser.launch import LaunchOptions
from chrome_agent.browser.profile import LifetimeSettings, Profile
from chrome_agent.errors import Failure, nearest
from chrome_agent.store.home import private_folder

COOKIE_FILES = tuple(f"Default/{place}" for place in cookie_db.RELATIVE_PATHS)
# On Windows, Local State holds the key to the cookies.
_STORAGE = ("Local State", "Default/Local Storage", "Default/IndexedDB", "Default/WebStorage")


def has_data(profile: Profile) -> bool:
    """Whether a browser has ever run on it."""
    return any(
        (profile.user_data / name).exists() for name in ("Local State", "Default/History", *COOKIE_FILES)
    )


def resolve_lifetime(profile: Profile, wanted: LaunchOptions, *, new: bool) -> LifetimeSettings:
    """What is stored, with the caller's wishes. Those that would cost an existing profile its logins are refused."""
    life = profile.lifetime()
    if wanted.idle_minutes is not None:
        life.idle_minutes = wanted.idle_minutes if math.isfinite(wanted.idle_minutes) else 0
    if new:
        life.ephemeral, life.cloned_from = wanted.ephemeral, wanted.clone_from
        return life
    hint = "Give it a new --browser name, or delete this one first with close --purge."
    if wanted.ephemeral and not life.ephemeral:
        raise Failure(
            "bad_request",
            f"Browser {profile.name!r} has a lasting profile, which --ephemeral would delete.",
            hint,
        )
    if wanted.clone_from and wanted.clone_from != life.cloned_from:
        raise Failure(
            "bad_request", f"Browser {profile.name!r} has a profile, which --clone-from would replace.", hint
        )
    return life


def clone_source(profile: Profile, name: str) -> Profile:
    """The profile that --clone-from names."""
    found = Profile(name)
    if name == profile.name:
        raise Failure(
            "bad_request", f"{name!r} cannot be a clone of itself.", "Give the clone a --browser name."
        )
    if not has_data(found):
        close = nearest(name, [each for each in Profile.names() if has_data(Profile(each))])
        hint = f"Did you mean {close!r}?" if close else "browsers list shows those there are."
        raise Failure("not_found", f"There is no profile {name!r} to clone.", hint)
    return found


def copy_logins(source: Profile, target: Profile, *, cookies: bool) -> None:
    """Caches, history and open tabs stay behind."""
    jars = [name + ending for name in COOKIE_FILES for ending in cookie_db.SUFFIXES] if cookies else []
    for name in (*_STORAGE, *jars):
        _copy(source.user_data / name, target.user_data / name)


def _copy(source: Path, target: Path) -> None:
    # A running browser removes files as it compacts its databases.
    with suppress(FileNotFoundError):
        if source.is_dir():
            for path in source.iterdir():
                _copy(path, target / path.name)
        elif source.is_file() and source.name != "LOCK":
            private_folder(target.parent)
            target.touch(0o600)
            shutil.copyfile(source, target)
