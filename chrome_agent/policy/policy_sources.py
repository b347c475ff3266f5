"""Where rules come from: the caller's flags, config.toml, and a frontend's own limits."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Protocol

import msgspec

from chrome_agent.browser.profile import Profile
from chrome_agent.errors import Failure
from chrome_agent.policy import policy_file
from chrome_agent.policy.rules import NONE, Policy, parse_policy
from chrome_agent.store import config
from chrome_agent.store.home import home


class PolicyFlags(Protocol):
    """The global flags that a policy depends on."""

    @property
    def browser(self) -> str: ...
    @property
    def clone_from(self) -> str | None: ...
    @property
    def allow_origin(self) -> tuple[str, ...]: ...
    @property
    def deny_origin(self) -> tuple[str, ...]: ...
    @property
    def no_eval(self) -> bool: ...
    @property
    def read_only(self) -> bool: ...
    @property
    def files_root(self) -> tuple[str, ...]: ...


@dataclass
class ClientLimits:
    """A frontend's limits on one client. They are part of the client's state, and not stored with the browser."""

    policy: Policy = NONE
    cdp: bool = True


def effective_policy(settings: PolicyFlags, cwd: Path) -> Policy:
    """The rules of the browser, the config file and the flags together. Raises if any cannot be read."""
    policy = from_config() & from_flags(settings, cwd)
    for name in filter(None, (settings.browser, settings.clone_from)):
        policy &= policy_file.load(Profile(name))
    return policy


def from_flags(settings: PolicyFlags, cwd: Path) -> Policy:
    s = settings
    if not (s.allow_origin or s.deny_origin or s.no_eval or s.read_only or s.files_root):
        return NONE
    return parse_policy(
        cwd,
        allow_origin=s.allow_origin or None,
        deny_origin=s.deny_origin,
        no_eval=s.no_eval,
        read_only=s.read_only,
        files_root=s.files_root or None,
    )


def from_config() -> Policy:
    return _from_table(config.load().policy)


def confine(limits: ClientLimits, cwd: Path, *, cdp: bool) -> None:
    """Keep a client to its working directory and tmp/, wherever no rule names other folders."""
    # Some programs start their servers in /, which must not become an allowed folder.
    folders = [home() / "tmp", *([cwd] if cwd.parent != cwd else [])]
    limits.policy, limits.cdp = parse_policy(cwd, files_root=map(str, folders)), cdp


@lru_cache(8)
def _from_table(table: config.PolicyTable) -> Policy:
    try:
        return parse_policy(home(), **msgspec.structs.asdict(table))
    except Failure as failure:
        raise Failure("io", f"{config.path()} is not valid: {failure.error}", failure.hint) from None
