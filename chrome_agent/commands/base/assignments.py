"""Parsing of repeated NAME=VALUE flags."""

from chrome_agent.errors import Failure


def parse_assignments(words: tuple[str, ...], flag: str) -> dict[str, str]:
    if not all(word.find("=") > 0 for word in words):
        # The error does not quote the argument, which may be a password.
        raise Failure("bad_request", f"A {flag} has no name. Nothing was run.", f"Write {flag} NAME=VALUE.")
    return dict(word.split("=", 1) for word in words)
