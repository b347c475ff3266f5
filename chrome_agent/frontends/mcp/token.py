"""The bearer token of the HTTP transport: one line in a private file, read for every request."""

import re
import secrets
import sys
from pathlib import Path

from chrome_agent.errors import Failure
from chrome_agent.store import text
from chrome_agent.store.files import write_private

_TOKEN_PATTERN = re.compile(r"[\w.~+/=-]{16,512}", re.ASCII)
_RENEW_HINT = "Run chrome-agent mcp --renew-token, with the same --token-file if you gave one."


def renew_token(path: Path) -> None:
    write_private(path, f"{secrets.token_urlsafe(32)}\n".encode(), durable=True)


def read_token(path: Path) -> str:
    try:
        open_to_others = sys.platform != "win32" and path.stat().st_mode & 0o077
        token = text.decode(path.read_bytes()).strip()
    except OSError as error:
        raise Failure("io", f"{path} cannot be read: {error.strerror}.", _RENEW_HINT) from error
    except UnicodeDecodeError:
        token = ""
    if open_to_others:
        raise Failure("denied", f"{path} is open to other users; it must have mode 0600.", _RENEW_HINT)
    if not _TOKEN_PATTERN.fullmatch(token):
        raise Failure("io", f"{path} does not hold a token of 16 characters or more.", _RENEW_HINT)
    return token
