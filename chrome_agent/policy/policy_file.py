"""The policy that stays with a named browser until it is closed."""

from pathlib import Path

from chrome_agent.browser.profile import Profile
from chrome_agent.policy.rules import NONE, VERSION, Policy
from chrome_agent.store import files
from chrome_agent.store.locks import locked


def path(profile: Profile) -> Path:
    return profile.folder / "policy.json"


def load(profile: Profile) -> Policy:
    """A file that cannot be read is a Failure, never the absence of rules."""
    try:
        return files.load(path(profile), Policy, VERSION) or NONE
    except files.DamagedFile as failure:
        failure.hint = "Run close, which ends the browser and its policy, then give the rules again."
        raise


async def tighten(profile: Profile, policy: Policy) -> Policy:
    """Add these rules to the browser's, and return them all."""
    stored = load(profile)
    if stored & policy == stored:
        return stored
    async with locked(profile.folder / "policy.lock"):
        policy &= load(profile)
        files.save(path(profile), policy, durable=True)
    return policy


def delete(profile: Profile) -> None:
    path(profile).unlink(missing_ok=True)
