"""What a browser's address says about it."""


def is_live(endpoint: str) -> bool:
    """Whether it is the user's own, reached through the extension."""
    return endpoint.startswith("live://")


def run_id(endpoint: str) -> str:
    """What a browser calls itself for one run, whatever its host is called. In live mode, its lasting name."""
    return endpoint.rpartition("/")[2]
