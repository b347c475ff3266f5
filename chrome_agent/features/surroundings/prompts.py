"""Reports the prompts of Chrome's own that the probe declined, each with the way to allow it."""

import asyncio
from collections.abc import Sequence

from chrome_agent.cdp.connection import Session
from chrome_agent.page.dialogs import set_prompt_rules
from chrome_agent.page.page import PageFeature
from chrome_agent.types import Json

_PREFIX = "prompt:"
_RUN = "To allow it, run {} and try again.".format
# By the probe's word for a prompt: its type in `dialogs`, what the page asked for, and the remedy.
_PROMPTS = {
    "geolocation": ("permission", "the location", _RUN("emulate set --geolocation LAT,LON")),
    "clipboard-read": ("permission", "the clipboard", _RUN("permissions grant clipboard-read")),
    "notifications": ("permission", "notifications", _RUN("permissions grant notifications")),
    "camera": ("permission", "the camera", _RUN("permissions grant camera")),
    "microphone": ("permission", "the microphone", _RUN("permissions grant microphone")),
    "screen": ("permission", "a screen to share", "Only a person can choose one: run show."),
    "passkey": ("passkey", "a passkey", _RUN("auth passkey")),
    "print": ("print", "the print dialog", "Use pdf to print it."),
}


class DeclinedPrompts(PageFeature):
    def attach(self, session: Session) -> Sequence["asyncio.Future[Json]"]:
        session.on("Runtime.bindingCalled", self._on_binding_called)
        chrome = self.page.chrome
        if chrome.headless:
            return ()
        handed_over = chrome.record.switched or not chrome.record.launched
        return [set_prompt_rules(session, person="driving" if handed_over else "watching")]

    def _on_binding_called(self, event: Json) -> None:
        if event["payload"].startswith(_PREFIX) and (
            prompt := _PROMPTS.get(event["payload"][len(_PREFIX) :])
        ):
            type, what, remedy = prompt
            self.page.dialogs.report_declined(type, f"The page asked for {what}. {remedy}")
