"""From a uid to its element."""

from chrome_agent.injected.probe import ElementQuery
from chrome_agent.page import probe_errors
from chrome_agent.page.frame import Element, Frame
from chrome_agent.page.reading import guarded


async def element_for_uid(any_frame: Frame, uid: str, query: ElementQuery | None = None) -> Element:
    """A uid names a node in any frame of the page that `any_frame` is in."""
    candidates = []
    for frame in list(any_frame.page_frames.values()):
        # The main document comes first: opening it decides what the other frames' uids are.
        document = await guarded(frame, frame.document())
        if document and (node := document.uids.node(uid)):
            candidates.append((document, node))
            if node in document.mirror.nodes:
                candidates = [(document, node)]
                break
    for document, node in candidates:
        if element := await guarded(document.frame, document.element_for_node(node, query)):
            return element
    raise probe_errors.stale_error(uid)
