"""The page's article, as Mozilla's Readability finds it."""

from typing import TYPE_CHECKING
from weakref import WeakSet

from chrome_agent.cdp.connection import CdpError
from chrome_agent.injected import scripts
from chrome_agent.page.frame import Document
from chrome_agent.page.probe_errors import DocumentGone

if TYPE_CHECKING:
    from chrome_agent.injected.results import ReadableArticle

_has_readability: WeakSet[Document] = WeakSet()


async def extract_article(document: Document, *, html: bool = False) -> "ReadableArticle | None":
    """None when the page has no article."""
    if document not in _has_readability:
        library = scripts.readability()
        try:
            await document.session.send(
                "Runtime.callFunctionOn",
                functionDeclaration=f"function (module) {{{library}\nglobalThis.Readability = Readability;}}",
                objectId=await document.object_id(document.node),
            )
        except CdpError as error:
            raise DocumentGone from error
        _has_readability.add(document)
    await document.collect_secrets()
    return await document.probe.article(html=html)
