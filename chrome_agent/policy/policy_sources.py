"""Where rules come from: the caller's flags, config.toml, and a front's own limits."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import msgspec

from chrome_agent.browser.profile import Profile
from chrome_agent.commands.base.context import Client
from chrome_agent.commands.base.settings import Settings
from chrome_agent.errors import Failure
from chrome_agent.policy import policy_file
from chrome_agent.policy.rules import NONE, Policy, written
from chrome_agent.store import config
from chrome_agent.store.home import home


@dataclass
class ClientLimits:
    """A front's limits on one client, from `client.kept(Confinement)`. They do not stay with the browser."""

    policy: Policy = NONE
    cdp: bool = True


def of_caller(settings: Settings, cwd: Path) -> Policy:
    """The rules of the browser, the config file and the flags together. Raises if any cannot be read."""
    policy = of_config() & of_flags(settings, cwd)
    for name in filter(None, (settings.browser, settings.clone_from)):
        policy &= policy_file.load(Profile(name))
    return policy


def of_flags(settings: Settings, cwd: Path) -> Policy:
    s = settings
    if not (s.allow_origin or s.deny_origin or s.no_eval or s.read_only or s.files_root):
        return NONE
    return written(
        cwd,
        allow_origin=s.allow_origin or None,
        deny_origin=s.deny_origin,
        no_eval=s.no_eval,
        read_only=s.read_only,
        files_root=s.files_root or None,
    )


def of_config() -> Policy:
    return _of_table(config.load().policy)


def confine(client: Client, *, cdp: bool) -> None:
    """Keep a client to its working directory and tmp/, wherever no rule names other folders."""
    # Some programs start their servers in /, which is nobody's choice of a folder.
    folders = [home() / "tmp", *([client.cwd] if client.cwd.parent != client.cwd else [])]
    confinement = client.kept(ClientLimits)
    confinement.policy, confinement.cdp = written(client.cwd, files_root=map(str, folders)), cdp


@lru_cache(8)
def _of_table(table: config.PolicyTable) -> Policy:
    try:
        return written(home(), **msgspec.structs.asdict(table))
    except Failure as failure:
        raise Failure("io", f"{config.path()} is not valid: {failure.error}", failure.hint) from None
