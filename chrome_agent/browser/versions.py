"""Which browser is at the other end of a connection, and whether it is recent enough."""

import re
import sys
from contextlib import suppress
from typing import NamedTuple

from chrome_agent.cdp.connection import CdpError, Connection
from chrome_agent.errors import Failure

OLDEST_SUPPORTED = 126
# Before this, the call that stops a WebSocket by its URL is missing, or cannot express an allow list and is undone
# whenever another session detaches.
OLDEST_FOR_ORIGIN_RULES = 149
UPDATE_HINT = "Update the browser, or run chrome-agent install and set CHROME_AGENT_CHROME to what it prints."


class BrowserVersion(NamedTuple):
    product: str = ""
    # None if the browser does not say.
    major: int | None = None
    headless: bool = False
    # The system that it runs on, named as `sys.platform` does.
    platform: str = sys.platform

    def is_older_than(self, major: int) -> bool:
        return self.major is not None and self.major < major


def parse_version(product: str, user_agent: str) -> BrowserVersion:
    number = re.match(r"(?:HeadlessChrome|Chrome|Edg)/(\d+)", product)
    platform = "darwin" if "Macintosh" in user_agent else "win32" if "Windows" in user_agent else "linux"
    return BrowserVersion(product, int(number[1]) if number else None, "Headless" in user_agent, platform)


async def require_supported(connection: Connection) -> BrowserVersion:
    version = BrowserVersion()
    with suppress(CdpError):
        answer = await connection.browser_version()
        version = parse_version(answer.get("product", ""), answer.get("userAgent", ""))
    if version.is_older_than(OLDEST_SUPPORTED):
        raise Failure(
            "unsupported",
            f"{version.product} is too old: chrome-agent needs {OLDEST_SUPPORTED} or later.",
            UPDATE_HINT,
        )
    return version
