"""Basic, Digest and proxy authentication: answered with a stored login, or else declined.

Chrome lets us answer a challenge only for a request that was intercepted, and intercepting costs each request a
round trip. So requests are intercepted only where there is a login, or a challenge has been seen.
"""

import asyncio
import base64
import re
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from chrome_agent.cdp.connection import CdpError, Detached, Session
from chrome_agent.errors import Failure
from chrome_agent.features.auth import auth_file
from chrome_agent.features.auth.auth_file import HttpLogin
from chrome_agent.features.auth.login_prompt import LoginPromptWatcher
from chrome_agent.page.interception import InterceptedRequest, InterceptionRule
from chrome_agent.page.network_manager import HttpRequest
from chrome_agent.page.page import PageFeature
from chrome_agent.secrets.hosts import HostPattern
from chrome_agent.secrets.sources import FetchedSecret
from chrome_agent.types import Json
from chrome_agent.urls import origin_of

if TYPE_CHECKING:
    from chrome_agent.page.page import Page

# This name sorts before the rules for requests, which must not see a response.
_RULE_NAME = "auth"
_RELOAD_ATTEMPTS = 50
_LOGIN_FLAGS = "--username NAME --value-from env:SECRET"
_CHALLENGE_HEADERS = {401: "www-authenticate", 407: "proxy-authenticate"}
_PROMPTING_SCHEME = re.compile(r"(?:^|[\n,])\s*(basic|digest|ntlm|negotiate)\b", re.I)


class HttpAuth(PageFeature):
    def __init__(self, page: "Page") -> None:
        super().__init__(page)
        self.logins: list[HttpLogin] = []
        self._loaded = False
        self._fetched: dict[str, FetchedSecret] = {}
        # URL patterns of the origins that have challenged a request.
        self._challenging: set[str] = set()
        # The challenges that were answered, as (request, source). A second of the same means a refusal.
        self._answered: deque[tuple[str, str]] = deque(maxlen=500)
        self._watcher = LoginPromptWatcher(page, lambda: self._may_decline, self._on_prompt_closed)

    def attach(self, session: Session) -> Sequence["asyncio.Future[Json]"]:
        session.on("Network.requestWillBeSentExtraInfo", self._watcher.on_request_sent)
        if session is self.page.session:
            session.on("Page.frameNavigated", self._on_navigated)
        return ()

    def reload(self) -> None:
        self._loaded = False

    def inherit_from(self, target: str) -> None:
        stored = auth_file.load(self.page.folder, target)
        if stored.logins or stored.passkeys is not None:
            stored.target = self.page.target
            auth_file.save(self.page.folder, stored)
            self.reload()

    async def load(self, fetch_secret: Callable[[str], Awaitable[FetchedSecret]]) -> None:
        """Take up the logins that another engine stored. One whose source fails here goes unanswered."""
        if self._loaded:
            return
        self._loaded = True
        logins = auth_file.load(self.page.folder, self.page.target).logins
        for source in {each.value_from for each in logins if each.value_from} - self._fetched.keys():
            with suppress(Failure):
                self._fetched[source] = await fetch_secret(source)
        if logins != self.logins:
            self.page.secrets.add(each.password for each in logins if each.password)
            self.logins = logins
            self._intercept()

    async def set_logins(self, logins: list[HttpLogin], fetched: dict[str, FetchedSecret]) -> None:
        auth_file.update(self.page.folder, self.page.target, logins=logins)
        self.logins = logins
        self._fetched |= fetched
        for configured in self._intercept():
            # A frame may go away meanwhile.
            with suppress(Detached):
                await configured

    def _intercept(self) -> list["asyncio.Future[Json]"]:
        hosts = [None if each.proxy else HostPattern.parse(each.host or "") for each in self.logins]
        globs = {f"*{host.name}*" if host else "*" for host in hosts} | self._challenging
        patterns = [{"urlPattern": each} for each in globs]
        patterns += [each | {"resourceType": "Document", "requestStage": "Response"} for each in patterns]
        rule = InterceptionRule(patterns, self._handle, authenticate=self._answer)
        return self.page.interception.send_rule(_RULE_NAME, rule if globs else None)

    async def _handle(self, request: InterceptedRequest) -> None:
        """Chrome prompts for a document that still has its challenge, even one that was declined."""
        event = request.event
        if "responseStatusCode" not in event and "responseErrorReason" not in event:
            return
        status, headers = event.get("responseStatusCode"), event.get("responseHeaders", [])
        if status in _CHALLENGE_HEADERS and self._may_decline:
            body = await request.session.send("Fetch.getResponseBody", requestId=event["requestId"])
            request.answer(
                "Fetch.fulfillRequest",
                responseCode=status,
                responseHeaders=[
                    each for each in headers if each["name"].lower() != _CHALLENGE_HEADERS[status]
                ],
                body=body["body"]
                if body["base64Encoded"]
                else base64.b64encode(body["body"].encode()).decode(),
            )
        else:
            request.answer("Fetch.continueRequest")

    def _answer(self, event: Json) -> Json:
        challenge = event["authChallenge"]
        origin, proxy = challenge["origin"], challenge.get("source") == "Proxy"
        attempt = (event["requestId"], origin)
        credentials = self._credentials_for(origin, proxy)
        if credentials and attempt not in self._answered:
            self._answered.append(attempt)
            return {"response": "ProvideCredentials", "username": credentials[0], "password": credentials[1]}
        if not self._may_decline:
            return {"response": "Default"}
        self._report(origin, challenge["scheme"], proxy=proxy, refused=bool(credentials))
        return {"response": "CancelAuth"}

    def _credentials_for(self, origin: str, proxy: bool) -> tuple[str, str] | None:
        for login in reversed(self.logins):
            host = HostPattern.parse(login.host or "")
            if login.proxy != proxy or (host and not host.matches(origin)):
                continue
            if login.password is not None:
                return login.username, login.password
            secret = self._fetched.get(login.value_from or "")
            if secret and any(each.matches(origin) for each in secret.hosts):
                return login.username, secret.value
        return None

    @property
    def _may_decline(self) -> bool:
        """Between commands, a prompt in a window is for the person at it."""
        return self.page.chrome.headless or self.page.lease.in_use

    def _report(self, origin: str, scheme: str, *, proxy: bool, refused: bool = False) -> None:
        who = "The proxy" if proxy else origin
        problem = "refused the login that was set" if refused else f"asked for a login ({scheme.lower()})"
        command = f"auth set {'--proxy' if proxy else origin} {_LOGIN_FLAGS}"
        self.page.dialogs.report_declined(
            "auth", f"{who} {problem}. To answer it, run {command} and try again."
        )

    def _decline_from_now_on(self, request: HttpRequest, scheme: str, *, proxy: bool) -> None:
        origin = origin_of(request.url) or ""
        self._report(origin, scheme, proxy=proxy)
        self._challenging.add("*" if proxy else f"{origin}/*")
        self._intercept()

    def _on_navigated(self, event: Json) -> None:
        """Under its prompt Chrome shows an empty document. Loading it again, declined, gives the server's own."""
        page, main = self.page, self.page.frames.main
        request = page.network.get(main.loader) if "parentId" not in event["frame"] else None
        if not (request and request.response and request.status in _CHALLENGE_HEADERS):
            return
        scheme = _prompting_scheme(request.status, request.response["headers"])
        if scheme and self._may_decline and page.lease.is_owner:
            is_first = not self._challenging & {"*", f"{origin_of(request.url)}/*"}
            self._decline_from_now_on(request, scheme, proxy=request.status == 407)
            if request.method == "GET" and is_first:
                main.navigation_requested(request.url)
                page.spawn(self._reload())

    async def _reload(self) -> None:
        for _ in range(_RELOAD_ATTEMPTS):
            # Chrome refuses until it has finished committing the document.
            with suppress(CdpError):
                await self.page.session.send("Page.reload")
                return
            await asyncio.sleep(0.01)
        self.page.frames.main.navigation_ended()

    def _on_prompt_closed(self, stopped: list[HttpRequest]) -> None:
        origins = sorted({origin_of(each.url) or "" for each in stopped})
        self._challenging |= {f"{origin}/*" for origin in origins}
        self._intercept()
        self.page.dialogs.report_declined(
            "auth",
            f"Chrome had a prompt open, most likely for a login to {' or '.join(origins[:3])}. Closing it stopped the "
            f"page's waiting requests. To answer it, run auth set {origins[0]} {_LOGIN_FLAGS} and try again.",
        )


def _prompting_scheme(status: int, headers: Json) -> str | None:
    """The scheme of a challenge that Chrome opens its prompt for. Bearer, for one, goes to the page."""
    value = next((value for name, value in headers.items() if name.lower() == _CHALLENGE_HEADERS[status]), "")
    return match[1] if (match := _PROMPTING_SCHEME.search(value)) else None
