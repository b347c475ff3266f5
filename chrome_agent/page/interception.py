"""Request interception. A session has one Fetch domain, so all rules share one interceptor."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, NamedTuple

from chrome_agent.cdp.connection import CdpError, Session
from chrome_agent.errors import Failure
from chrome_agent.page.tab import Tab
from chrome_agent.types import Json


class InterceptedRequest:
    """A paused request. Unless a rule answers it, it continues with `headers`."""

    def __init__(self, session: Session, event: Json) -> None:
        self.event = event
        self.url: str = event["request"]["url"]
        self.headers: dict[str, str] = dict(event["request"]["headers"])
        self.answered = False
        self.session = session

    def answer(self, method: str, **params: Any) -> None:
        """With Fetch.failRequest, Fetch.fulfillRequest or Fetch.continueRequest."""
        self.answered = True
        self.session.send(method, requestId=self.event["requestId"], **params)


class InterceptionRule(NamedTuple):
    # Fetch.RequestPattern objects. `handle` also sees what other rules pause, so it must check the request itself.
    patterns: list[Json]
    handle: Callable[[InterceptedRequest], Awaitable[None]]
    # Keep the page's service worker out of the way, since what it answers or fetches cannot be intercepted.
    bypass_service_worker: bool = False
    # Answers Fetch.authRequired, which Chrome sends only for a request that was paused.
    authenticate: Callable[[Json], Json] | None = None


class RequestInterceptor:
    def __init__(self, tab: Tab) -> None:
        self._tab = tab
        self._rules: dict[str, InterceptionRule] = {}
        self._bypassing = False

    def attach(self, session: Session) -> list["asyncio.Future[Json]"]:
        session.on(
            "Fetch.requestPaused",
            lambda event: self._tab.spawn(self._on_request_paused(InterceptedRequest(session, event))),
        )
        session.on("Fetch.authRequired", lambda event: self._on_auth_required(session, event))
        return [self._configure(session)] if self._rules else []

    async def set(self, name: str, rule: InterceptionRule | None) -> None:
        """Add, replace or (with None) remove a rule. Rules run in the order of their names."""
        for configured in self.send_rule(name, rule):
            with suppress(CdpError):
                await configured

    def send_rule(self, name: str, rule: InterceptionRule | None) -> list["asyncio.Future[Json]"]:
        """Like `set`, but the calls are written at once and not awaited."""
        if rule:
            self._rules[name] = rule
        elif not self._rules.pop(name, None):
            return []
        calls = [self._configure(session) for session in self._tab.sessions]
        self._bypassing = any(each.bypass_service_worker for each in self._rules.values())
        return calls

    def _configure(self, session: Session) -> "asyncio.Future[Json]":
        rules = self._rules.values()
        if (bypass := any(rule.bypass_service_worker for rule in rules)) or self._bypassing:
            session.send("Network.setBypassServiceWorker", bypass=bypass)
        if not (patterns := [pattern for rule in rules for pattern in rule.patterns]):
            return session.send("Fetch.disable")
        return session.send(
            "Fetch.enable", patterns=patterns, handleAuthRequests=any(rule.authenticate for rule in rules)
        )

    def _on_auth_required(self, session: Session, event: Json) -> None:
        authenticate = next((rule.authenticate for rule in self._rules.values() if rule.authenticate), None)
        response = authenticate(event) if authenticate else {"response": "Default"}
        session.send("Fetch.continueWithAuth", requestId=event["requestId"], authChallengeResponse=response)

    async def _on_request_paused(self, request: InterceptedRequest) -> None:
        for _, rule in sorted(self._rules.items()):
            with suppress(CdpError, Failure):
                await rule.handle(request)
            if request.answered:
                return
        headers = None
        if request.headers != request.event["request"]["headers"]:
            headers = [{"name": name, "value": value} for name, value in request.headers.items()]
        request.answer("Fetch.continueRequest", headers=headers)
