"""Following an action that replaced the document."""

from dataclasses import replace

import msgspec

from chrome_agent.actions import requests
from chrome_agent.actions.action import Action
from chrome_agent.actions.page_answer import judge_texts, with_invalid_fields
from chrome_agent.page import navigation
from chrome_agent.page.frame import Frame
from chrome_agent.page.probe_errors import DocumentGone
from chrome_agent.page.reading import read
from chrome_agent.snapshot.node import normalize_name
from chrome_agent.urls import without_query
from chrome_agent.verdict.messages import JudgedMessage, TextSigns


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
            if action.after and (frame.form_submitted_at >= action.started or action.last_requests):
                action.new_messages = await _answer_to_form(action, frame)
            break
        except DocumentGone:
            await page.wait_for_event(0.01)
    action.stop_clock()


async def _answer_to_form(action: Action, frame: Frame) -> tuple[JudgedMessage, ...]:
    document = await frame.document()
    texts = [
        signs
        for signs in msgspec.convert(await document.probe.page_texts(), list[TextSigns])
        if signs.visible
    ]
    judged = [each for each in judge_texts(document, texts, submitted=True) if each.message.tone != "unknown"]
    came_back = without_query(frame.url) == without_query(action.page_url)
    if not came_back or any(each.message.tone == "success" for each in judged):
        # A banner that the last page had too is no answer. On a form that comes back it may be the same refusal again.
        earlier = normalize_name(action.before.text()) if action.before else ""
        judged = [
            each
            for each in judged
            if each.message.tone == "success" or normalize_name(each.message.text) not in earlier
        ]
    return with_invalid_fields(judged, ())
