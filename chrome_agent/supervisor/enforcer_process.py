"""Making sure that a browser's origin enforcer process is running, and has the current rules."""

import asyncio
import hashlib
import os
import subprocess
import sys
import time
from pathlib import Path

import msgspec

from chrome_agent.browser.profile import Profile
from chrome_agent.browser.subprocesses import detached_options, env_without_secrets
from chrome_agent.policy import policy_file
from chrome_agent.policy.rules import Policy, Refusal
from chrome_agent.store import files, log_file
from chrome_agent.store.home import home
from chrome_agent.store.locks import Lock

_START_TIMEOUT_S = 30.0
_MAX_STARTS = 3


class _EnforcerStatus(msgspec.Struct):
    version: int
    # A digest of the browser's address and the policy in force.
    enforcing: str


def enforcer_lock(profile: Profile) -> Lock:
    """Held by the enforcer process for as long as it lives."""
    return Lock(profile.folder / "warden.lock")


def write_status(profile: Profile, endpoint: str, policy: Policy) -> None:
    files.save(_status_path(profile), _status(endpoint, policy))


async def ensure_enforcing(profile: Profile, endpoint: str) -> None:
    """Return once the stored origin rules are in force. Raises if they cannot be enforced on this browser."""
    deadline, starts, child = time.monotonic() + _START_TIMEOUT_S, 0, None
    while (policy := policy_file.load(profile)).limits_origins:
        starting = child is not None and child.poll() is None
        stopped = not starting and _clear_status_if_stopped(profile)
        if files.load_or_none(_status_path(profile), _EnforcerStatus, 1) == _status(endpoint, policy):
            return
        if time.monotonic() > deadline or (stopped and starts == _MAX_STARTS):
            rule = "deny-origin" if policy.allow_origin is None else "allow-origin"
            raise Refusal(rule, "this browser, whose requests could not be watched").failure(
                "Origin rules need a second connection to the browser. Run close, then try again."
            )
        if stopped:
            starts, child = starts + 1, _start(profile, endpoint)
        await asyncio.sleep(0.02)


def _clear_status_if_stopped(profile: Profile) -> bool:
    lock = enforcer_lock(profile)
    if not lock.try_acquire():
        return False
    try:
        _status_path(profile).unlink(missing_ok=True)
    finally:
        lock.release()
    return True


def _start(profile: Profile, endpoint: str) -> "subprocess.Popen[bytes]":
    with log_file.opened() as output:
        child = subprocess.Popen(
            # The folder argument is unused; it identifies the process in a process list.
            [sys.executable, "-P", "-m", f"{__package__}.origin_enforcer", profile.name, str(profile.folder)],
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            cwd=profile.folder.anchor,
            env=env_without_secrets(os.environ) | {"CHROME_AGENT_HOME": str(home())},
            **detached_options(),
        )
    assert child.stdin
    with child.stdin:
        child.stdin.write(endpoint.encode())
    return child


def _status(endpoint: str, policy: Policy) -> _EnforcerStatus:
    return _EnforcerStatus(1, hashlib.sha256(msgspec.json.encode([endpoint, policy])).hexdigest())


def _status_path(profile: Profile) -> Path:
    return profile.folder / "warden.json"
