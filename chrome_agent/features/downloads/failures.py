"""The ways in which a download brings no file."""

from chrome_agent.errors import Code, Failure
from chrome_agent.urls import without_query


def has_file(status: int) -> bool:
    return 200 <= status < 300 and status not in (204, 205)


def check_status(url: str, status: int) -> None:
    if not has_file(status):
        hint = "Log in first." if status in (401, 403) else "Check the URL."
        failure = no_file("navigation_failed", f"{_shown(url)} answered {status}; nothing was saved.", hint)
        failure.evidence["http_status"] = status
        raise failure


def _shown(url: str) -> str:
    return without_query(url)[:200]


def unanswered(url: str, error: str) -> Failure:
    return no_file("navigation_failed", f"Could not fetch {_shown(url)}: {error}.", "Check the URL.")


def too_large(limit: int) -> Failure:
    return no_file(
        "too_large", f"The file has more than {limit} bytes, so it was cancelled.", "Raise max_bytes."
    )


def broke_off() -> Failure:
    return no_file(
        "navigation_failed",
        "The download was refused or broke off, and nothing was kept.",
        "Try again; network shows what the server answered.",
    )


def no_file(code: Code, error: str, hint: str) -> Failure:
    return Failure(code, error, hint, downloaded=False)
