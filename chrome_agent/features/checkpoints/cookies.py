"""Reading and replacing a browser's cookies."""

import asyncio
import time
from collections.abc import Collection

import msgspec

from chrome_agent.features.checkpoints.format import Cookie
from chrome_agent.page.page import Page


async def read_cookies(page: Page, hosts: Collection[str] | None) -> list[Cookie]:
    """The cookies that are sent to any of `hosts`, or all cookies if that is None."""
    raw_cookies = (await page.session.send("Network.getAllCookies"))["cookies"]
    cookies = msgspec.convert(
        [each for each in raw_cookies if not each.get("partitionKeyOpaque")], list[Cookie]
    )
    return [each for each in cookies if hosts is None or any(_is_sent_to(each, host) for host in hosts)]


def _is_sent_to(cookie: Cookie, host: str) -> bool:
    return f".{host}".endswith(cookie.domain) if cookie.domain.startswith(".") else host == cookie.domain


async def write_cookies(
    page: Page, cookies: list[Cookie], outdated: list[Cookie], warnings: list[str]
) -> int:
    """Delete `outdated`, then set `cookies`. Returns how many of them the browser stored."""
    send, now = page.session.send, time.time()
    unexpired = [each for each in cookies if not 0 <= each.expires < now]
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
    # Wait for the deletions first: one that overtook the setting of the same cookie would remove it.
    await asyncio.gather(*calls, return_exceptions=True)
    calls = [send("Network.setCookie", **{"path": "/", **msgspec.to_builtins(each)}) for each in unexpired]
    await asyncio.gather(*calls, return_exceptions=True)
    stored_values = {each.identity: each.value for each in await read_cookies(page, None)}
    refused = [each for each in unexpired if stored_values.get(each.identity) != each.value]
    requested = {each.identity for each in unexpired}
    for problem, affected in (
        ("have expired", [each for each in cookies if 0 <= each.expires < now]),
        ("were refused by the browser", refused),
        (
            "could not be removed",
            [each for each in outdated if each.identity in stored_values.keys() - requested],
        ),
    ):
        if affected:
            names = ", ".join(f"{each.name[:40]} ({each.domain[:60]})" for each in affected[:10])
            warnings.append(
                f"Cookies that {problem}: {names}{f' and {len(affected) - 10} more' * (len(affected) > 10)}."
            )
    return len(unexpired) - len(refused)
