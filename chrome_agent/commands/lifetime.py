"""status and close."""

import time
from typing import Annotated

from msgspec import Meta

from chrome_agent.browser.chrome import Chrome, shut_down
from chrome_agent.browser.profile import Profile
from chrome_agent.cdp.connection import Json
from chrome_agent.commands.context import Context
from chrome_agent.commands.declare import Cli, Request, command
from chrome_agent.commands.shapes import Message
from chrome_agent.page.pages import Pages
from chrome_agent.verdict.evidence import Part


class Status(Request, frozen=True, kw_only=True):
    """Say which browsers are running, and their pages. Starts nothing."""


class NamedPage(Part):
    name: str
    url: str


class Running(Part):
    name: str
    # False for a browser that was only attached to.
    launched: bool
    headed: bool
    pid: int | None
    uptime_s: int
    pages: list[NamedPage]


class Browsers(Part):
    browsers: list[Running]


def _show(reply: Json, _: Json) -> str:
    lines = []
    for each in reply["browsers"]:
        how = f"pid {each['pid']}" if each["launched"] else "attached"
        lines.append(f"{each['name']}: {how}, {'headed, ' * each['headed']}up {each['uptime_s']} s")
        lines += [f"  {page['name']} {page['url']}" for page in each["pages"]]
    return "\n".join(lines) or "No browser is running."


@command("status", Cli("status", show=_show), group="Browser", needs="nothing", reads=True)
async def status(request: Status, context: Context) -> Browsers:
    running = []
    for name in Profile.names():
        if chrome := await Chrome.find(Profile(name)):
            try:
                running.append(await _describe(Pages(chrome, context.engine.secrets)))
            finally:
                chrome.connection.close()
    return Browsers(browsers=running)


async def _describe(pages: Pages) -> Running:
    record, names = pages.chrome.record, pages.names()
    return Running(
        name=pages.chrome.profile.name,
        launched=record.launched,
        headed=record.headed,
        pid=record.pid,
        uptime_s=round(time.time() - record.since),
        pages=[
            NamedPage(name=names[t["targetId"]], url=t["url"])
            for t in await pages.tabs()
            if t["targetId"] in names
        ],
    )


class Close(Request, frozen=True, kw_only=True):
    """End the browser. One that was only attached to is left running."""

    purge: Annotated[bool, Meta(description="Also delete its profile: cookies, logins and all.")] = False


@command("close", Cli("close --purge"), group="Browser", needs="nothing")
async def close(request: Close, context: Context) -> Message:
    name = context.settings.browser
    record = await shut_down(Profile(name), purge=request.purge)
    if pages := context.engine.browsers.pop(name, None):
        pages.chrome.connection.close()
    if record is None:
        message = f"Browser {name!r} was not running"
    else:
        message = (
            f"Closed browser {name!r}"
            if record.launched
            else f"Detached from {name!r}, which is still running"
        )
    return Message(message=message + ("; its profile is deleted" if request.purge else ""))
