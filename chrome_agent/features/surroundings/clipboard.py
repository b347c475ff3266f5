"""The browser's clipboard, reached through a hidden tab: the page gets no permission, no event and no focus."""

import asyncio
from typing import Any

from chrome_agent.cdp.connection import CdpError, Session
from chrome_agent.errors import Failure
from chrome_agent.features.checkpoints.storage import storage_tab
from chrome_agent.injected import scripts
from chrome_agent.page.page import Page


async def exchange(page: Page, text: str | None) -> str:
    """Put `text` on the clipboard, unless it is None, and return what is then pasted from it."""
    try:
        async with storage_tab(page) as tab:
            session = await tab.session()
            await session.send("Emulation.setFocusEmulationEnabled", enabled=True)
            await _run(session, "prepare", text)
            while (pasted := await _paste(session)) is None:
                # A new tab drops input until it is ready for it.
                await asyncio.sleep(0.02)
            return pasted
    except CdpError as error:
        raise Failure(
            "unsupported",
            f"This browser's clipboard cannot be reached: {error.message}.",
            "Use press with ControlOrMeta+c or ControlOrMeta+v in a field of the page.",
        ) from error


async def _paste(session: Session) -> str | None:
    await session.send("Input.dispatchKeyEvent", type="rawKeyDown", commands=["paste"])
    pasted: str | None = await _run(session, "pasted", None)
    return pasted


async def _run(session: Session, step: str, text: str | None) -> Any:
    window = await session.send("Runtime.evaluate", expression="globalThis")
    response = await session.send(
        "Runtime.callFunctionOn",
        functionDeclaration=scripts.expression("surroundings/clipboard"),
        objectId=window["result"]["objectId"],
        arguments=[{"value": step}, {"value": text}],
        userGesture=True,
    )
    return response["result"].get("value")
