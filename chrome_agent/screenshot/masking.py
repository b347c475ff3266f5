"""Keeping secrets out of screenshots."""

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
    hashes = []
    for spelling in secrets.variants():
        units = memoryview(spelling.encode("utf-16", "surrogatepass")).cast("H")[1:]
        total = 0
        for unit in units:
            total = (total * _HASH_BASE + unit) % 2**32
        hashes.append((len(units), total))
    return hashes


@asynccontextmanager
async def mask_secrets(page: Page) -> AsyncIterator[None]:
    """Secret fields, and text that echoes a known secret, are grey boxes in any screenshot taken in the block.

    Raises if scripts cannot run in the page, as while a dialog is open, since no screenshot is safe then.
    """
    holder = os.urandom(4).hex()
    documents: list[Document] = []
    try:
        sent = None
        # Repeat until no new secret turns up, since a frame may echo what was typed in a later frame.
        while sent != (hashes := fingerprints(page.secrets)):
            sent = hashes
            for frame in page.frames:
                with suppress(DocumentGone):
                    documents.append(await frame.document())
                    page.secrets.add(await documents[-1].probe.mask_secrets(holder, hashes))
        for document in set(documents):
            # A frame in another process paints separately, so wait until it has drawn the mask.
            if document.session is not page.session:
                with suppress(DocumentGone):
                    await document.probe.wait_for_frames(2)
        yield
    finally:
        unmask_calls = []
        for document in set(documents):
            with suppress(Failure, CdpError):
                unmask_calls.append(document.probe.unmask_secrets(holder))
        if unmask_calls:
            await asyncio.wait(unmask_calls, timeout=1)
