"""Patterns of origins, and the origin of a URL as Chrome would read it."""

import ipaddress
import re
import socket
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import unquote

from chrome_agent.errors import Failure
from chrome_agent.urls import ascii_host

DEFAULT_PORTS = {"http": 80, "https": 443}
# A WebSocket belongs to the origin that serves its handshake.
_HTTP_SCHEMES = {"http": "http", "https": "https", "ws": "http", "wss": "https"}
_AUTHORITY = re.compile(r"(\[[^\]]*\]|[^:\[\]]*)(?::([0-9]*|\*))?")
_HOST = re.compile(r"\*|(\*\.)?[a-z0-9_-]+(\.[a-z0-9_-]+)*|\[[0-9a-f:]+\]")
_NUMERIC_HOST = re.compile(r"(0x[0-9a-f]+|[0-9]+)(\.(0x[0-9a-f]+|[0-9]+)){0,3}")


class OriginPattern(NamedTuple):
    """One origin or many. None stands for any, and `host` may be `*` or `*.domain`."""

    scheme: str | None
    host: str
    port: int | None

    def __str__(self) -> str:
        if self.scheme is None:
            return self.host + (f":{self.port}" if self.port else "")
        port = "" if self.port == DEFAULT_PORTS[self.scheme] else f":{self.port or '*'}"
        return f"{self.scheme}://{self.host}{port}"

    def covers(self, other: "OriginPattern") -> bool:
        return self.intersection(other) == other

    def intersection(self, other: "OriginPattern") -> "OriginPattern | None":
        """The origins that are in both."""
        for left, right in ((self.scheme, other.scheme), (self.port, other.port)):
            if left and right and left != right:
                return None
        for wide, narrow in ((self.host, other.host), (other.host, self.host)):
            if wide == narrow or (wide.startswith("*") and narrow.endswith(wide[1:])):
                return OriginPattern(self.scheme or other.scheme, narrow, self.port or other.port)
        return None


def parse(text: str) -> OriginPattern:
    """Parse an origin pattern as a user writes it."""
    scheme, _, rest = text.strip().rpartition("://")
    scheme = scheme.lower()
    match = _AUTHORITY.fullmatch(rest.removesuffix("/*").removesuffix("/"))
    if match and (not scheme or scheme in _HTTP_SCHEMES):
        host, http_scheme = _normalize_host(match[1]), _HTTP_SCHEMES.get(scheme)
        port = (
            None
            if match[2] == "*"
            else int(match[2][:6])
            if match[2]
            else DEFAULT_PORTS.get(http_scheme or "")
        )
        if _HOST.fullmatch(host) and (port is None or 0 < port < 65536):
            return OriginPattern(http_scheme, host, port)
    raise Failure(
        "bad_request",
        f"{text[:100]!r} is not an origin.",
        "Write https://example.com, example.com, *.example.com or localhost:3000, with no path.",
    )


def split_scheme(url: str) -> tuple[str, str]:
    """The scheme and the rest of the innermost URL, past any view-source:, blob: or filesystem:."""
    url = re.sub(r"[\t\r\n]", "", url)
    while True:
        scheme, _, url = url.strip("".join(map(chr, range(33)))).partition(":")
        if (scheme := scheme.lower()) not in ("view-source", "blob", "filesystem"):
            return scheme, url


def of_url(url: str) -> OriginPattern | None:
    """The URL's origin; None unless it is an HTTP or WebSocket URL."""
    scheme, rest = split_scheme(url)
    if scheme not in _HTTP_SCHEMES:
        return None
    authority = re.split(r"[/\\?#]", rest.lstrip("/\\"), maxsplit=1)[0].rpartition("@")[2]
    match = _AUTHORITY.fullmatch(authority)
    host, port = match.groups("") if match else (authority, "")
    # A host with a star in it must not pass for a pattern.
    host = _normalize_host(unquote(host)).replace("*", "%2a")
    return OriginPattern(
        _HTTP_SCHEMES[scheme],
        host,
        int(port[-9:]) if port.isdigit() else DEFAULT_PORTS[_HTTP_SCHEMES[scheme]],
    )


def _normalize_host(host: str) -> str:
    with suppress(UnicodeError):
        host = ascii_host(host)
    host = host.rstrip(".")
    with suppress(OSError, ValueError):
        if host.startswith("["):
            address = ipaddress.IPv6Address(host[1:-1])
            return str(address.ipv4_mapped or f"[{address}]")
        if _NUMERIC_HOST.fullmatch(host):
            return socket.inet_ntoa(socket.inet_aton(host))
    return host
