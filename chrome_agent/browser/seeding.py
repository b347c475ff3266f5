"""Setting up a new profile: empty, cloned from another profile's logins, or ephemeral."""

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
    """Whether a browser has ever run on this profile."""
    return any(
        (profile.user_data / name).exists() for name in ("Local State", "Default/History", *COOKIE_FILES)
    )


def resolve_lifetime(profile: Profile, options: LaunchOptions, *, new: bool) -> LifetimeSettings:
    """The stored settings, updated from `options`. Refuses options that would lose an existing profile's logins."""
    lifetime = profile.lifetime()
    if options.idle_minutes is not None:
        lifetime.idle_minutes = options.idle_minutes if math.isfinite(options.idle_minutes) else 0
    if new:
        lifetime.ephemeral, lifetime.cloned_from = options.ephemeral, options.clone_from
        return lifetime
    hint = "Give it a new --browser name, or delete this one first with close --purge."
    if options.ephemeral and not lifetime.ephemeral:
        raise Failure(
            "bad_request",
            f"Browser {profile.name!r} has a lasting profile, which --ephemeral would delete.",
            hint,
        )
    if options.clone_from and options.clone_from != lifetime.cloned_from:
        raise Failure(
            "bad_request", f"Browser {profile.name!r} has a profile, which --clone-from would replace.", hint
        )
    return lifetime


def clone_source(profile: Profile, name: str) -> Profile:
    """The profile that --clone-from names."""
    source = Profile(name)
    if name == profile.name:
        raise Failure(
            "bad_request", f"{name!r} cannot be a clone of itself.", "Give the clone a --browser name."
        )
    if not has_data(source):
        suggestion = nearest(name, [each for each in Profile.names() if has_data(Profile(each))])
        hint = f"Did you mean {suggestion!r}?" if suggestion else "browsers list shows those there are."
        raise Failure("not_found", f"There is no profile {name!r} to clone.", hint)
    return source


def copy_logins(source: Profile, target: Profile, *, cookies: bool) -> None:
    """Copy site storage and optionally cookies, but not caches, history or open tabs."""
    cookie_files = (
        [name + suffix for name in COOKIE_FILES for suffix in cookie_db.SUFFIXES] if cookies else []
    )
    for name in (*_STORAGE, *cookie_files):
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
