"""The hosts that a secret may be filled into."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from chrome_agent.errors import Failure
from chrome_agent.urls import ascii_host

_HOST = re.compile(r"(?:(https?)://)?(\*\.)?([^:/?#\[\]]+|\[[^\]]+\])(?::(\d{1,5}))?(?:[/?#].*)?", re.I)
_ASCII_NAME = re.compile(r"[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*|\[[0-9a-f:]+\]")


class HostPattern(NamedTuple):
    """A host name, with a scheme and port where those matter."""

    name: str
    scheme: str | None = None
    port: int | None = None
    # The pattern matches the subdomains of `name`.
    wildcard: bool = False

    @classmethod
    def parse(cls, text: str) -> "HostPattern | None":
        """From `example.com`, `*.example.com`, `localhost:3000` or a URL."""
        match = _HOST.fullmatch(text.strip())
        if not match:
            return None
        try:
            name = ascii_host(match[3]).removesuffix(".")
        except UnicodeError:
            return None
        if not _ASCII_NAME.fullmatch(name):
            return None
        return cls(name, match[1] and match[1].lower(), int(match[4]) if match[4] else None, bool(match[2]))

    def matches(self, origin: str) -> bool:
        other = HostPattern.parse(origin)
        if other is None or other.scheme is None:
            return False
        port = other.port or (443 if other.scheme == "https" else 80)
        name_matches = other.name.endswith(f".{self.name}") if self.wildcard else other.name == self.name
        return name_matches and self.scheme in (None, other.scheme) and self.port in (None, port)

    def __str__(self) -> str:
        scheme, port = f"{self.scheme}://" if self.scheme else "", f":{self.port}" if self.port else ""
        return f"{scheme}{'*.' * self.wildcard}{self.name}{port}"


def require_allowed_origin(hosts: Sequence[HostPattern], origin: str) -> None:
    """Refuse to fill a secret into a frame of `origin` unless one of `hosts` matches it."""
    if not any(host.matches(origin) for host in hosts):
        where = origin if origin.startswith("http") else "no host"
        raise Failure(
            "denied",
            f"The secret is for {', '.join(map(str, hosts))}, and the field is in a frame of {where}. It was not filled.",
            "Check that this is the right page. Only the user may allow the secret on another host.",
        )
