"""Where a navigation ended and what is being served there."""

import re
from typing import Literal
from urllib.parse import unquote, urlsplit

import msgspec

from chrome_agent.types import ReplyModel
from chrome_agent.urls import hostname

Serving = Literal["challenge", "error", "unreadable", "nothing_actionable", "page"]

PDF = "application/pdf"
_PDF_HINT = "This is a PDF, whose text cannot be read here. Give download its URL to save it."
_BARE_PAGE_TEXT_LIMIT = 512
_CHALLENGE_HOSTS = (
    "challenges.cloudflare.com",
    "geo.captcha-delivery.com",
    "hcaptcha.com",
    "arkoselabs.com",
    "recaptcha.net",
)
_LOGIN = re.compile(r"(?:^|[/._-])(log[_-]?in|sign[_-]?in|o?auth(?:orize|enticate|2)?|sso)(?=$|[/._-])", re.I)


class PageSurvey(msgspec.Struct):
    """What a document holds. `text` stops counting once there is plenty, and `controls` and `links` at 1."""

    text: int
    controls: int
    links: int
    scripts: int
    sources: list[str]
    content_type: str = "text/html"
    # Password fields that are shown.
    passwords: int = 0


class Landing(ReplyModel):
    requested: str
    final: str
    redirected: bool
    serving: Serving
    http_status: int | None = None
    challenge_from: str | None = None
    # Given only for a PDF.
    content_type: str | None = None
    hint: str | None = None


def classify_landing(requested: str, final: str, status: int | None, survey: PageSurvey | None) -> Landing:
    redirected = _canonical(requested) != _canonical(final)
    challenge_host = next(filter(None, map(_challenge_host, survey.sources)), None) if survey else None
    serving: Serving = "page"
    bare = survey is not None and not survey.controls and survey.text < _BARE_PAGE_TEXT_LIMIT
    if bare and challenge_host:
        serving = "challenge"
    elif status and 400 <= status <= 599:
        serving = "error"
    elif survey is None:
        serving = "unreadable"
    elif bare and not survey.links and not survey.scripts:
        serving = "nothing_actionable"
    onto_login = redirected and _is_login_bounce(requested, final, survey)
    is_pdf = survey is not None and survey.content_type == PDF
    hint = "Redirected to a login page: sign in, then go to the URL again." if onto_login else None
    return Landing(
        requested=requested,
        final=final,
        redirected=redirected,
        serving=serving,
        http_status=status or None,
        challenge_from=challenge_host,
        content_type=PDF if is_pdf else None,
        hint=_PDF_HINT if is_pdf else hint,
    )


def _is_login_bounce(requested: str, final: str, survey: PageSurvey | None) -> bool:
    asked, found = _login_segments(requested), _login_segments(final)
    # After a redirect away from a login page, `auth` is more likely an ordinary segment, as in /admin/auth/users.
    if found - asked - ({"auth"} if asked else set()):
        return True
    # A form to choose a new password has two such fields.
    asks_for_password = survey is not None and survey.passwords == 1
    return asks_for_password and not asked and _path(requested) != _path(final)


def _login_segments(url: str) -> set[str]:
    """The segments of the URL's path that suggest a login page."""
    return {segment.lower() for segment in _path(url).split("/") if _LOGIN.search(segment)}


def _path(url: str) -> str:
    try:
        return urlsplit(url).path.rstrip("/")
    except ValueError:
        return ""


def _challenge_host(url: str) -> str | None:
    host = hostname(url)
    for known in _CHALLENGE_HOSTS:
        if f".{host}".endswith(f".{known}"):
            return known
    return host if f".{host}".endswith((".google.com", ".gstatic.com")) and "/recaptcha/" in url else None


def _canonical(url: str) -> object:
    try:
        parts = urlsplit(url)
        port = parts.port or {"http": 80, "https": 443}.get(parts.scheme)
    except ValueError:
        return url
    return (parts.scheme, hostname(url), port, unquote(parts.path).rstrip("/"), unquote(parts.query))
