"""Parsing of a caller's "Name: value" header lines, and adding them to a page's requests."""

import re
from collections.abc import Iterable
from urllib.parse import urlsplit

from chrome_agent.errors import Failure
from chrome_agent.page.interception import InterceptedRequest, InterceptionRule
from chrome_agent.urls import hostname

_HEADER_LINE = re.compile(r"([\w!#$%&'*+.^`|~-]+):[ \t]*([^\r\n\0]*)", re.ASCII)


def parse_lines(lines: Iterable[str]) -> list[tuple[str, str]]:
    headers = []
    for position, line in enumerate(lines, 1):
        if not (match := _HEADER_LINE.fullmatch(line)):
            # The error does not quote the line, which may hold a token.
            raise Failure(
                "bad_request", f"Header {position} is not of the form Name: value.", "Write it on one line."
            )
        headers.append((match[1], match[2]))
    return headers


def rule_for_origin(url: str, lines: Iterable[str]) -> InterceptionRule:
    """An interception rule that adds the headers to each request to the origin of `url`."""
    origin, headers = _origin(url), dict(parse_lines(lines))
    replaced = {name.lower() for name in headers}

    async def add_headers(request: InterceptedRequest) -> None:
        if _origin(request.url) == origin:
            request.headers = {
                k: v for k, v in request.headers.items() if k.lower() not in replaced
            } | headers

    return InterceptionRule([{"urlPattern": f"*{origin[1]}*"}], add_headers)


def _origin(url: str) -> tuple[str, str, int]:
    parts = urlsplit(url)
    return parts.scheme, hostname(url), parts.port or (443 if parts.scheme == "https" else 80)
