"""Reading and replacing a browser's cookies."""

import asyncio
import time
from collections.abc import Collection

import msgspec

from chrome_agent.features.checkpoints.format import Cookie
from chrome_agent.page.page import Page


async def read_cookies(page: Page, hosts: Collection[str] | None) -> list[Cookie]:
    """Those that are sent to any of `hosts`, or all."""
    found = (await page.session.send("Network.getAllCookies"))["cookies"]
    cookies = msgspec.convert([each for each in found if not each.get("partitionKeyOpaque")], list[Cookie])
    return [each for each in cookies if hosts is None or any(_is_sent_to(each, host) for host in hosts)]


def _is_sent_to(cookie: Cookie, host: str) -> bool:
    return f".{host}".endswith(cookie.domain) if cookie.domain.startswith(".") else host == cookie.domain


async def write_cookies(
    page: Page, cookies: list[Cookie], outdated: list[Cookie], warnings: list[str]
) -> int:
    """Returns how many the browser was then seen to hold."""
    send, now = page.session.send, time.time()
    live = [each for each in cookies if not 0 <= each.expires < now]
    calls = [
        send(
            "Network.deleteCookies",
            name=each.name,
            domain=each.domain,
            path=each.path,
            partitionKey=msgspec.to_builtins(each.partition_key),
        )
        for each in outdated
    ]
    # Sent together, a removal would overtake the setting of the same cookie.
    await asyncio.gather(*calls, return_exceptions=True)
    calls = [send("Network.setCookie", **{"path": "/", **msgspec.to_builtins(each)}) for each in live]
    await asyncio.gather(*calls, return_exceptions=True)
    held = {each.identity: each.value for each in await read_cookies(page, None)}
    refused = [each for each in live if held.get(each.identity) != each.value]
    wanted = {each.identity for each in live}
    for what, which in (
        ("have expired", [each for each in cookies if 0 <= each.expires < now]),
        ("were refused by the browser", refused),
        ("could not be removed", [each for each in outdated if each.identity in held.keys() - wanted]),
    ):
        if which:
            names = ", ".join(f"{each.name[:40]} ({each.domain[:60]})" for each in which[:10])
            warnings.append(
                f"Cookies that {what}: {names}{f' and {len(which) - 10} more' * (len(which) > 10)}."
            )
    return len(live) - len(refused)
