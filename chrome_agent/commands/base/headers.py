"""HTTP headers that a caller gives as lines."""

import re
from collections.abc import Iterable
from urllib.parse import urlsplit

from chrome_agent.errors import Failure
from chrome_agent.page.interception import InterceptedRequest, InterceptionRule
from chrome_agent.urls import hostname

_HEADER = re.compile(r"([\w!#$%&'*+.^`|~-]+):[ \t]*([^\r\n\0]*)", re.ASCII)


def parse_lines(lines: Iterable[str]) -> list[tuple[str, str]]:
    found = []
    for position, line in enumerate(lines, 1):
        if not (match := _HEADER.fullmatch(line)):
            # Not quoted: it may hold a token.
            raise Failure(
                "bad_request", f"Header {position} is not of the form Name: value.", "Write it on one line."
            )
        found.append((match[1], match[2]))
    return found


def rule_for_origin(url: str, lines: Iterable[str]) -> InterceptionRule:
    """Adds them to each request to the origin of `url`."""
    origin, headers = _origin(url), dict(parse_lines(lines))
    replaced = {name.lower() for name in headers}

    async def add(request: InterceptedRequest) -> None:
        if _origin(request.url) == origin:
            request.headers = {
                k: v for k, v in request.headers.items() if k.lower() not in replaced
            } | headers

    return InterceptionRule([{"urlPattern": f"*{origin[1]}*"}], add)


def _origin(url: str) -> tuple[str, str, int]:
    parts = urlsplit(url)
    return parts.scheme, hostname(url), parts.port or (443 if parts.scheme == "https" else 80)
