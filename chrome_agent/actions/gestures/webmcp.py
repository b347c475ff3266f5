"""Listing and calling the tools that a page offers through WebMCP."""

import asyncio
from typing import Any, NamedTuple

import msgspec

from chrome_agent.actions.action import Action
from chrome_agent.actions.gesture import Gesture
from chrome_agent.actions.observations import ReadBack
from chrome_agent.cdp.connection import CdpError
from chrome_agent.errors import Failure
from chrome_agent.injected import scripts
from chrome_agent.page.execution_context import OBJECT_GROUP
from chrome_agent.page.frame import Document
from chrome_agent.page.probe_errors import DocumentGone
from chrome_agent.snapshot.node import quote
from chrome_agent.types import Json, ReplyModel

# Time reserved before the deadline for reading the page when a tool never answers.
_RESERVE_S = 2.0
_FORM_FILL_TIMEOUT_S = 0.3


class WebmcpTool(ReplyModel):
    name: str
    description: str
    input_schema: Any = None
    # As the page declares it; not verified.
    read_only: bool = False
    polyfilled: bool = False
    # A form that the call fills in and leaves to be submitted.
    awaits_submit: bool = False


class ToolListing(NamedTuple):
    tools: list[WebmcpTool]
    # Why `tools` is empty, if it is.
    reason: str | None


async def list_page_tools(document: Document) -> ToolListing:
    found = await _run_tools_script(document)
    if tools := msgspec.convert(found["tools"], list[WebmcpTool]):
        return ToolListing(tools, None)
    if found["readable"]:
        return ToolListing([], "The page has registered no tools.")
    if found["present"]:
        return ToolListing([], "The page's modelContext has no way to list its tools.")
    return ToolListing(
        [], "There is no WebMCP here: it takes a polyfill, or a secure page in a Chrome that has it on."
    )


class CallTool(Gesture):
    def __init__(self, document: Document, tool: WebmcpTool, args: Json) -> None:
        self._document, self._tool, self._args = document, tool, args
        self.message_prefix = f"Called the tool {quote(tool.name[:80])}"
        # {result} or {error}, once the tool has answered.
        self.answer: Json = {}

    async def prepare(self, action: Action) -> bool:
        action.document = self._document
        return True

    async def dispatch(self, action: Action) -> None:
        await self._document.probe.enter_action()
        time_left = action.page_context.time_left
        timeout_s = (
            _FORM_FILL_TIMEOUT_S if self._tool.awaits_submit else max(time_left - _RESERVE_S, time_left / 2)
        )
        try:
            async with asyncio.timeout(timeout_s):
                self.answer = await _run_tools_script(self._document, self._tool.name, self._args)
        except TimeoutError:
            return
        # Restart the tracking of the page's work at the answer, however long the tool took.
        await self._document.probe.enter_action()

    async def read_back(self, action: Action) -> ReadBack:
        return ReadBack(unanswered=not self.answer and not self._tool.awaits_submit, error=self.error)

    @property
    def error(self) -> str | None:
        """What the tool threw, or a notice that it marked its result as an error."""
        result = self.answer.get("result")
        if isinstance(result, dict) and result.get("isError"):
            return "The tool's result is marked isError."
        if "error" not in self.answer:
            return None
        return self._document.tab.secrets.scrub(self.answer["error"])[:1000] or "The tool failed."


async def _run_tools_script(document: Document, *args: Any) -> Json:
    async def call(script: scripts.ScriptName, object_id: str, *values: Any, **params: Any) -> Json:
        answer = await document.session.send(
            "Runtime.callFunctionOn",
            functionDeclaration=scripts.source(script),
            objectId=object_id,
            arguments=[{"value": value} for value in values],
            awaitPromise=True,
            objectGroup=OBJECT_GROUP,
            **params,
        )
        if thrown := answer.get("exceptionDetails"):
            message = thrown.get("exception", {}).get("description", thrown["text"]).partition("\n")[0]
            message = document.tab.secrets.scrub(message)[:300]
            raise Failure(
                "page_error", f"The page's WebMCP threw: {message}", "Use inspect and click instead."
            )
        result: Json = answer["result"]
        return result

    try:
        found = await call("webmcp/tools", await document.object_id(document.node, main_world=True), *args)
        plain: Json = (await call("plain", found["objectId"], returnByValue=True))["value"]
    except CdpError as error:
        document.tab.raise_if_blocked()
        if "collected" in error.message:
            raise TimeoutError from error
        raise DocumentGone from error
    return plain
