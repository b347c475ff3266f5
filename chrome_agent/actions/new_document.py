"""Following an action that replaced the document."""

from dataclasses import replace

from chrome_agent.actions import requests
from chrome_agent.actions.action import Action
from chrome_agent.page import navigation
from chrome_agent.page.probe_errors import DocumentGone
from chrome_agent.page.reading import read


async def read_new_document(action: Action) -> None:
    """Wait for the outermost replaced frame to load, and read it."""
    page, frame = action.page, action.replaced_frames()[-1]
    requested = next(
        (
            each.url + each.request.get("urlFragment", "")
            for each in page.network.since(action.started)
            if each.type == "Document" and each.frame == frame.id
        ),
        frame.url,
    )
    action.navigated, action.work = True, replace(action.work, pending=())
    if action.document.tracked:
        action.last_requests = tuple(
            each for each in requests.fetches_since_input(action) if each.method != "GET"
        )
    while True:
        action.navigation = await navigation.wait_for_navigation(
            page, frame, requested, action.page_context.deadline
        )
        try:
            action.after = await read(frame) if action.verdicts_on and not action.navigation.error else None
            break
        except DocumentGone:
            await page.wait_for_event(0.01)
    action.stop_clock()
