"""Reading facts about a browser from its endpoint URL."""

import re

PRIVATE_SCHEME = "unix://"
# Stands in the stored record for an address that may hold a token. Nothing can connect to it.
WITHHELD_SCHEME = "withheld://"

_CHROME_PATH = re.compile(r"wss?://[^/?#]+/devtools/browser(/[\w-]+)?(\?.*)?")
# A user, a query, or a part of the path that is long enough to be a key.
_MAY_HOLD_TOKEN = re.compile(r"@|\?.|//[^/]+/(?!devtools/browser/).*[^/]{16}")


def is_private(endpoint: str) -> bool:
    """Whether the browser has no debugging port, and is reached through its relay's socket."""
    return endpoint.startswith(PRIVATE_SCHEME)


def is_live(endpoint: str) -> bool:
    """Whether the browser is the user's own, reached through the extension."""
    return endpoint.startswith("live://")


def is_withheld(endpoint: str) -> bool:
    return endpoint.startswith(WITHHELD_SCHEME)


def takes_one_connection(endpoint: str) -> bool:
    """Whether only the engine may connect. A provider's address may start, and bill, a browser per connection."""
    return is_withheld(endpoint) or (
        endpoint.startswith(("ws:", "wss:")) and not _CHROME_PATH.fullmatch(endpoint)
    )


def storable(endpoint: str, *, has_headers: bool = False) -> str:
    """The endpoint itself, or, if connecting takes a credential, a stand-in with the same host and `run_id`."""
    if not endpoint.startswith(("ws:", "wss:")) or not (has_headers or _MAY_HOLD_TOKEN.search(endpoint)):
        return endpoint
    host = re.split("[/?#]", endpoint.partition("//")[2])[0].rpartition("@")[2]
    if (path := _CHROME_PATH.fullmatch(endpoint)) and path[1]:
        return f"{WITHHELD_SCHEME}{host}{path[1]}"
    from hashlib import sha256

    return f"{WITHHELD_SCHEME}{host}/{sha256(endpoint.encode(errors='replace')).hexdigest()[:16]}"


def run_id(endpoint: str) -> str:
    """The id of one run of a browser, independent of the host name. In live mode, the browser's permanent name."""
    last = storable(endpoint).rpartition("/")[2]
    # A provider's address may end in a slash, or in a word that others use too.
    return endpoint if takes_one_connection(endpoint) and not is_withheld(storable(endpoint)) else last
