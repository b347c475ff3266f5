"""The base class of the profilers. Each has its own session, so detaching undoes all that it enabled."""

from typing import NamedTuple

from chrome_agent.cdp.connection import Session
from chrome_agent.features.devtools.source_resolver import SourceResolver
from chrome_agent.page.page import Page
from chrome_agent.types import Json


class ProfileResult(NamedTuple):
    # Keys of the reply, with the lists in full and the heaviest first.
    summary: Json
    artifact: bytes


class Profiler:
    suffix = ".json"
    session: Session

    def __init__(self, page: Page) -> None:
        self.page = page

    async def open(self) -> None:
        root = self.page.chrome.root
        attached = await root.send("Target.attachToTarget", targetId=self.page.target, flatten=True)
        self.session = root.connection.session(attached["sessionId"])
        try:
            await self.start()
        except BaseException:
            self.discard()
            raise

    def discard(self) -> None:
        self.page.chrome.root.send("Target.detachFromTarget", sessionId=self.session.id)

    async def start(self) -> None:
        pass

    async def stop(self, resolver: SourceResolver) -> ProfileResult:
        raise NotImplementedError
