"""The `read` and `navigate_and_read` commands, which return a page's article."""

import html
import re
from collections.abc import Callable
from typing import Annotated

import msgspec
from msgspec import Meta

from chrome_agent.commands.base.common import ExpectKey
from chrome_agent.commands.base.context import CommandContext
from chrome_agent.commands.base.declaration import CliSpec, CommandRequest, command
from chrome_agent.commands.navigate import navigate_to
from chrome_agent.errors import Failure
from chrome_agent.features.extract import prose
from chrome_agent.features.extract.article import extract_article
from chrome_agent.page import navigation, reading
from chrome_agent.page.frame import Frame
from chrome_agent.page.probe_errors import DocumentGone
from chrome_agent.types import Json, ReplyModel
from chrome_agent.urls import full_url
from chrome_agent.verdict.evidence import DownloadInfo
from chrome_agent.verdict.landing import Landing
from chrome_agent.verdict.report import Expected

_MAX_EXCERPT_CHARS = 300
_ESCAPED_TEXT = re.compile(r"(?<=>)[^<]+|(?<==\")[^\"<]+")
_NAVIGATION_KEYS = ("url", "title", "landed", "loading", "message", "download")


class ReadRequest(CommandRequest, frozen=True, kw_only=True):
    """Give the page's article, without its navigation and clutter.

    `text` is plain; `content` is the HTML or Markdown, when asked for.
    """

    html: Annotated[bool, Meta(description="Give the article as HTML.")] = False
    markdown: Annotated[bool, Meta(description="Give the article as Markdown.")] = False
    truncate: Annotated[int, Meta(ge=0, description="Most characters.")] | None = None

    def check(self) -> None:
        if self.html and self.markdown:
            raise Failure("bad_request", "Both html and markdown are given.", "Give one of them.")


class NavigateAndReadRequest(ReadRequest, frozen=True, kw_only=True):
    """Open a URL and give its article.

    Where the page has no article, `content` is its whole text and `article` is false.
    """

    url: Annotated[str, Meta(description="https:// is assumed, or http:// for localhost.")]
    expect: ExpectKey | None = None

    def check(self) -> None:
        super().check()
        self.url_to_open()

    def url_to_open(self) -> str:
        return full_url(self.url)


class ReadReply(ReplyModel):
    title: str
    text: str
    excerpt: str | None = None
    byline: str | None = None
    published: str | None = None
    content: str | None = None
    truncated: bool = False
    full_length: int | None = msgspec.field(default=None, name="fullLength")


class NavigateAndReadReply(ReplyModel):
    url: str
    title: str
    content: str
    landed: Landing | None = None
    article: bool = True
    byline: str | None = None
    truncated: bool = False
    full_length: int | None = msgspec.field(default=None, name="fullLength")
    loading: bool = False
    message: str | None = None
    download: DownloadInfo | None = None
    expected: Expected | None = None


def _show(reply: Json, _: Json) -> str:
    landed = reply.get("landed", {})
    facts = [f"{key}={landed[key]}" for key in ("serving", "http_status") if key in landed]
    head = [
        " ".join([reply["url"], *facts]) if "url" in reply else "",
        landed.get("hint"),
        reply.get("message"),
        reply["title"] and f"# {reply['title']}",
        reply.get("byline"),
    ]
    truncation_note = f"… cut, of {reply['fullLength']} characters" if "truncated" in reply else ""
    return "\n\n".join(
        filter(
            None, ["\n".join(filter(None, head)), reply.get("content", reply.get("text")), truncation_note]
        )
    )


@command("read", CliSpec("read --markdown --truncate 4000", show=_show), group="Look", repeatable=True)
async def read(request: ReadRequest, context: CommandContext) -> ReadReply:
    found = await read_article(context.page_context.frame, request)
    if found is None:
        raise Failure(
            "not_found", "The page has no article.", "Use text for all that it says, or extract for a list."
        )
    return found


@command(
    "navigate_and_read",
    CliSpec("navigate-and-read example.com/post --truncate 4000", ("url",), show=_show),
    group="Go",
    navigates=True,
    during_dialog=True,
)
async def navigate_and_read(request: NavigateAndReadRequest, context: CommandContext) -> NavigateAndReadReply:
    navigated = await navigate_to(context, request.url)
    reply = NavigateAndReadReply(content="", **{key: getattr(navigated, key) for key in _NAVIGATION_KEYS})
    frame = context.page.frames.main
    while reply.landed:
        try:
            found = await read_article(frame, request)
            reply.article = found is not None
            found = found or _truncate(ReadReply(title="", text=await reading.text(frame)), request.truncate)
        except DocumentGone:
            # The page navigated again after loading, so wait for the new document.
            redirected = await navigation.wait_for_navigation(
                context.page, frame, reply.landed.requested, context.page_context.deadline
            )
            reply.url, reply.title, reply.landed = redirected.url, redirected.title, redirected.landed
            continue
        reply.title, reply.byline = reply.title or found.title, found.byline
        reply.content = found.text if found.content is None else found.content
        reply.truncated, reply.full_length = found.truncated, found.full_length
        return reply
    reply.article = False
    return reply


async def read_article(frame: Frame, request: ReadRequest) -> ReadReply | None:
    found = await extract_article(await frame.document(), html=request.html)
    scrub = frame.tab.secrets.scrub
    if not found or not (text := prose.render_article(found["tree"], markdown=False, scrub=scrub)):
        return None
    metadata = {
        key: " ".join(str(found.get(key) or "").split())
        for key in ("title", "excerpt", "byline", "published")
    }
    reply = ReadReply(
        title=metadata["title"],
        text=text,
        excerpt=scrub(metadata["excerpt"])[:_MAX_EXCERPT_CHARS] or None,
        byline=metadata["byline"] or None,
        published=metadata["published"] or None,
    )
    if request.markdown:
        reply.content = prose.render_article(found["tree"], markdown=True, scrub=scrub)
    elif request.html:
        reply.content = _ESCAPED_TEXT.sub(
            lambda match: _scrub_escaped(match[0], scrub), scrub(found["html"] or "")
        )
    return _truncate(reply, request.truncate)


def _scrub_escaped(markup: str, scrub: Callable[[str], str]) -> str:
    """Redact the unescaped text, since HTML escapes a secret that contains & or <."""
    text = html.unescape(markup)
    return markup if scrub(text) == text else html.escape(scrub(text))


def _truncate(reply: ReadReply, max_chars: int | None) -> ReadReply:
    length = max(len(reply.text), len(reply.content or ""))
    if max_chars is not None and length > max_chars:
        reply.text, reply.content = reply.text[:max_chars], reply.content and reply.content[:max_chars]
        reply.truncated, reply.full_length = True, length
    return reply
