"""Keeps a launched browser's secrets hidden from every engine that uses it, not only the one that met them."""

import asyncio
from contextlib import suppress

from chrome_agent.browser.profile import Profile
from chrome_agent.cdp.connection import CdpError
from chrome_agent.commands.base.context import CommandContext
from chrome_agent.commands.lifetime import closed_named_browser
from chrome_agent.engine.hooks.base import Hook
from chrome_agent.errors import Failure
from chrome_agent.secrets.shared import FILE_NAME, SharedSecrets
from chrome_agent.types import Json

_SAVE_TIMEOUT_S = 5.0
_LOAD_TIMEOUT_S = 10.0


class SharedSecretsHook(Hook):
    def __init__(self) -> None:
        self._by_browser: dict[str, SharedSecrets] = {}

    async def after_connect(self, context: CommandContext, *, fresh: bool) -> None:
        chrome, name = context.pages.chrome, context.settings.browser
        if not chrome.record.launched:
            self._by_browser.pop(name, None)
            return
        if name not in self._by_browser or self._by_browser[name].root is not chrome.root:
            self._by_browser[name] = SharedSecrets(chrome.profile.folder, chrome.root, context.engine.secrets)
        if self._by_browser[name].has_unread:
            await asyncio.wait_for(self._by_browser[name].load(), _LOAD_TIMEOUT_S)

    async def amend_reply(self, context: CommandContext, reply: Json) -> None:
        name = context.settings.browser
        if closed_named_browser(context, reply):
            (Profile(name).folder / FILE_NAME).unlink(missing_ok=True)
        elif context.has_browser and (shared := self._by_browser.get(name)) and shared.has_unsaved:
            # The next command tries again.
            with suppress(CdpError, Failure, OSError, TimeoutError):
                if not shared.root.connection.closed:
                    await asyncio.wait_for(shared.save(), _SAVE_TIMEOUT_S)
