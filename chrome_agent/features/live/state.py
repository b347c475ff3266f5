"""What is different about a tab in the user's own Chrome."""

import asyncio
from collections.abc import Sequence

from chrome_agent.cdp.connection import Session
from chrome_agent.errors import Failure
from chrome_agent.page.page import PageFeature
from chrome_agent.types import Json


class LiveTab(PageFeature):
    # Whether the extension has taken the tab back, which makes this session unusable.
    revoked = False

    def attach(self, session: Session) -> Sequence["asyncio.Future[Json]"]:
        if not self.page.chrome.record.live:
            return ()
        if session is self.page.session:
            session.on("Live.revoked", self._revoke)
            # The user's other tabs are never announced, and any of them may be in front.
            self.page.keep_rendering()
        # Ending a stuck script needs the debugger, which a page can detect, so --stealth goes without.
        return () if self.page.stealth else [session.send("Live.armRescue")]

    def _revoke(self, failure: Json) -> None:
        self.revoked = True
        self.page.dialogs.open = None
        self.page.blocked_by = lambda: Failure(**failure)
        self.page.fail_pending_calls(self.page.blocked_by)
