"""The errors for a download that produces no file."""

from chrome_agent.errors import Code, Failure
from chrome_agent.urls import without_query


def has_file(status: int) -> bool:
    return 200 <= status < 300 and status not in (204, 205)


def check_status(url: str, status: int) -> None:
    if not has_file(status):
        hint = "Log in first." if status in (401, 403) else "Check the URL."
        failure = download_failure(
            "navigation_failed", f"{_display_url(url)} answered {status}; nothing was saved.", hint
        )
        failure.evidence["http_status"] = status
        raise failure


def _display_url(url: str) -> str:
    return without_query(url)[:200]


def fetch_failed(url: str, error: str) -> Failure:
    return download_failure(
        "navigation_failed", f"Could not fetch {_display_url(url)}: {error}.", "Check the URL."
    )


def too_large(max_bytes: int) -> Failure:
    return download_failure(
        "too_large", f"The file has more than {max_bytes} bytes, so it was cancelled.", "Raise max_bytes."
    )


def interrupted() -> Failure:
    return download_failure(
        "navigation_failed",
        "The download was refused or broke off, and nothing was kept.",
        "Try again; network shows what the server answered.",
    )


def download_failure(code: Code, error: str, hint: str) -> Failure:
    return Failure(code, error, hint, downloaded=False)
