"""Keeping secrets out of pictures."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from chrome_agent.cdp.connection import CdpError
from chrome_agent.errors import Failure
from chrome_agent.page.frame import Document
from chrome_agent.page.page import Page
from chrome_agent.page.probe_errors import DocumentGone
from chrome_agent.secrets.redaction import Secrets

_HASH_BASE = 16777619


def fingerprints(secrets: Secrets) -> list[tuple[int, int]]:
    """The length and hash of each spelling, as mask.js computes them, so that no frame is sent another's secret."""
    prints = []
    for spelling in secrets.spellings():
        units = memoryview(spelling.encode("utf-16", "surrogatepass")).cast("H")[1:]
        total = 0
        for unit in units:
            total = (total * _HASH_BASE + unit) % 2**32
        prints.append((len(units), total))
    return prints


@asynccontextmanager
async def mask_secrets(page: Page) -> AsyncIterator[None]:
    """Secret fields, and text that echoes a known secret, are grey boxes in any picture taken inside.

    Raises if the page cannot be asked, as in a dialog: then no picture of it is safe.
    """
    holder = os.urandom(4).hex()
    documents: list[Document] = []
    try:
        sent = None
        # One frame may echo what is typed in a later one.
        while sent != (prints := fingerprints(page.secrets)):
            sent = prints
            for frame in page.frames:
                with suppress(DocumentGone):
                    documents.append(await frame.document())
                    page.secrets.add(await documents[-1].call("secrets/mask", holder, prints))
        for document in set(documents):
            # A frame in another process draws in its own time.
            if document.session is not page.session:
                with suppress(DocumentGone):
                    await document.call("frames", 2)
        yield
    finally:
        lifted = []
        for document in set(documents):
            with suppress(Failure, CdpError):
                lifted.append(document.call("secrets/mask", holder, None))
        if lifted:
            await asyncio.wait(lifted, timeout=1)
