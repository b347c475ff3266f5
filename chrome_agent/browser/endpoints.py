"""Reading facts about a browser from its endpoint URL."""

PRIVATE_SCHEME = "unix://"


def is_private(endpoint: str) -> bool:
    """Whether the browser has no debugging port, and is reached through its relay's socket."""
    return endpoint.startswith(PRIVATE_SCHEME)


def is_live(endpoint: str) -> bool:
    """Whether the browser is the user's own, reached through the extension."""
    return endpoint.startswith("live://")


def run_id(endpoint: str) -> str:
    """The id of one run of a browser, independent of the host name. In live mode, the browser's permanent name."""
    return endpoint.rpartition("/")[2]
