"""The limits on what is analysed, and the errors for input that breaks them or its format."""

from collections.abc import Iterator
from contextlib import contextmanager

from chrome_agent.errors import Failure, how_to_install

# For the input, and for what it decompresses to.
MAX_BYTES = 64 << 20
MAX_DATA_DEPTH = 100
MAX_SCRIPT_DEPTH = 10_000


def too_large(subject: str) -> Failure:
    return Failure("too_large", f"{subject} is over {MAX_BYTES >> 20} MiB.", "Analyze a part of it.")


def too_deep(subject: str, limit: int = MAX_DATA_DEPTH) -> Failure:
    return Failure(
        "too_large", f"{subject} is nested more than {limit} levels deep.", "Analyze an inner part."
    )


def malformed(format_name: str, offset: int, expected: str, hint: str | None = None) -> Failure:
    return Failure(
        "bad_request",
        f"Not valid {format_name} at offset {offset}: expected {expected}.",
        hint
        or "Check that the input is whole. analyze bytes says what it looks like, and --decode unwraps it.",
        offset=offset,
    )


@contextmanager
def needs_extra() -> Iterator[None]:
    """Turn the failed import of a parser into an error that says how to install it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise Failure(
            "unsupported",
            f"This needs the analyze extra: {error.name} is not installed.",
            how_to_install("analyze"),
        ) from None
