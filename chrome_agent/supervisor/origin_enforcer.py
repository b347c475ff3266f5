"""The process that enforces a browser's origin rules, also between commands. There is one for each browser."""

import asyncio
import sys
from contextlib import suppress

from chrome_agent.browser.attach import try_connect
from chrome_agent.browser.profile import Profile
from chrome_agent.cdp.connection import CdpError, Session
from chrome_agent.errors import Failure
from chrome_agent.policy import chrome_rules, policy_file
from chrome_agent.policy.rules import Policy
from chrome_agent.secrets import log_setup
from chrome_agent.supervisor import enforcer_process
from chrome_agent.types import Json

_POLL_INTERVAL_S = 0.1
# No need to wait longer: a target stuck in a script or a dialog handles its calls, in order, once it is free.
_RESPONSE_TIMEOUT_S = 2.0


class OriginEnforcer:
    def __init__(self, root: Session, policy: Policy) -> None:
        self._root = root
        self._connection = root.connection
        # A page refused the call that stops its sockets.
        self.unenforceable = False
        self._policy = policy
        self._sessions: list[Session] = []
        self._pending_calls: set[asyncio.Future[Json]] = set()

    async def start(self) -> None:
        root = self._root
        await self._intercept(root)
        await self._auto_attach(root)
        await self._wait_for_calls()

    async def update_policy(self, policy: Policy) -> None:
        if policy == self._policy:
            return
        self._policy = policy
        for session in self._sessions:
            self._apply_network_rules(session)
        await self._wait_for_calls()

    def _intercept(self, session: Session) -> "asyncio.Future[Json]":
        def on_request_paused(event: Json) -> None:
            if self._policy.refuses_request(event["request"]["url"]):
                session.send("Fetch.failRequest", requestId=event["requestId"], errorReason="BlockedByClient")
            else:
                session.send("Fetch.continueRequest", requestId=event["requestId"])

        session.on("Fetch.requestPaused", on_request_paused)
        return session.send("Fetch.enable")

    def _auto_attach(self, session: Session) -> "asyncio.Future[Json]":
        session.on("Target.attachedToTarget", self._on_attached)
        return session.send(
            "Target.setAutoAttach", autoAttach=True, waitForDebuggerOnStart=True, flatten=True
        )

    def _on_attached(self, event: Json) -> None:
        session = self._connection.session(event["sessionId"])
        self._sessions = [*(each for each in self._sessions if not each.detached), session]
        self._track(session.send("Network.enable", maxTotalBufferSize=0, maxResourceBufferSize=0))
        applied = self._apply_network_rules(session)
        if event["targetInfo"]["type"] == "page":
            applied.add_done_callback(self._note_refusal)
        if not event["waitingForDebugger"]:
            # The browser's interception reaches only documents and workers that start after it.
            self._track(self._intercept(session))
        if event["targetInfo"]["type"] == "page":
            self._track(session.send("Page.setPrerenderingAllowed", isAllowed=False))
        self._track(self._auto_attach(session))
        session.send("Runtime.runIfWaitingForDebugger")
        # A service worker that was stopped waits again each time that it starts.
        session.on(
            "Inspector.targetReloadedAfterCrash", lambda _: session.send("Runtime.runIfWaitingForDebugger")
        )

    def _apply_network_rules(self, session: Session) -> "asyncio.Future[Json]":
        conditions = chrome_rules.network_conditions(self._policy)
        self._track(call := session.send("Network.emulateNetworkConditionsByRule", **conditions))
        return call

    def _note_refusal(self, call: "asyncio.Future[Json]") -> None:
        self.unenforceable |= not call.cancelled() and type(call.exception()) is CdpError

    def _track(self, call: "asyncio.Future[Json]") -> None:
        self._pending_calls.add(call)
        call.add_done_callback(self._pending_calls.discard)

    async def _wait_for_calls(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_RESPONSE_TIMEOUT_S):
                while self._pending_calls:
                    await asyncio.wait(self._pending_calls)


async def serve(profile: Profile, endpoint: str) -> None:
    """Enforce the rules until the browser ends or its policy is deleted."""
    lock = enforcer_process.enforcer_lock(profile)
    if not lock.try_acquire() or not (connection := await try_connect(endpoint)):
        return
    policy = policy_file.load(profile)
    enforcer = OriginEnforcer(connection.root, policy)
    await enforcer.start()
    # A launched browser that is too old for that call is used only if its launch flags stop the sockets.
    if enforcer.unenforceable and not ((record := profile.load()) and record.launched):
        return
    enforcer_process.write_status(profile, endpoint, policy)
    while not connection.closed and policy_file.path(profile).exists():
        # While a file cannot be read, the rules last read stay in force.
        with suppress(Failure, OSError):
            if (record := profile.load()) and record.endpoint != endpoint:
                break
            if (stored := policy_file.load(profile)) and stored != policy:
                await enforcer.update_policy(policy := stored)
                enforcer_process.write_status(profile, endpoint, policy)
        await asyncio.sleep(_POLL_INTERVAL_S)


if __name__ == "__main__":
    log_setup.log_to_file(all_loggers=True)
    with suppress(Failure, CdpError):
        # The address may hold a token, so it is not among the arguments.
        asyncio.run(serve(Profile(sys.argv[1]), sys.stdin.read()))
