"""Running a caller's script in the page's own world."""

from typing import Any

from chrome_agent.cdp.connection import CdpError
from chrome_agent.errors import Failure
from chrome_agent.injected import scripts
from chrome_agent.page.execution_context import OBJECT_GROUP
from chrome_agent.page.frame import Document, Element
from chrome_agent.page.probe_errors import DocumentGone
from chrome_agent.types import Json

_EVALUATE_OPTIONS = {"awaitPromise": True, "objectGroup": OBJECT_GROUP, "userGesture": True}


async def evaluate(
    document: Document, script: str, *, args: Any = None, element: Element | None = None
) -> Any:
    """The value of an expression, or of statements, as JSON data. The script runs at most once."""
    try:
        result = await _run(document, script, args, element)
        if "objectId" not in result:
            return result.get("value", result.get("unserializableValue", "").removesuffix("n") or None)
        if result["type"] == "symbol":
            return result["description"]
        plain = document.session.send(
            "Runtime.callFunctionOn",
            functionDeclaration=scripts.source("plain"),
            objectId=result["objectId"],
            returnByValue=True,
            awaitPromise=True,
        )
        value: Any = _result_or_raise(await plain).get("value")
        if result.get("subtype") == "node":
            node = (await document.session.send("DOM.describeNode", objectId=result["objectId"]))["node"]
            value["uid"] = document.uids.uid(node["backendNodeId"])
        return value
    except CdpError as error:
        document.tab.raise_if_blocked()
        if "collected" in error.message:
            raise Failure(
                "page_error", "The script's promise can never settle.", "Resolve or reject it."
            ) from error
        raise DocumentGone from error


async def _run(document: Document, script: str, args: Any, element: Element | None) -> Json:
    anchor = await (
        element.object_id(main_world=True) if element else document.object_id(document.node, main_world=True)
    )
    arguments: dict[str, Json] = {} if args is None else {"args": {"value": args}}
    if element:
        arguments["el"] = {"objectId": anchor}

    async def call(body: str) -> Json:
        return await document.session.send(
            "Runtime.callFunctionOn",
            functionDeclaration=f"async ({', '.join(arguments)}) => {{ {body}\n}}",
            objectId=anchor,
            arguments=list(arguments.values()),
            **_EVALUATE_OPTIONS,
        )

    response = await call(f"return ({script.strip().rstrip(';')}\n)")
    # An async function throws only into its promise, so anything else is a failure to compile.
    if "(in promise)" in response.get("exceptionDetails", {"text": "(in promise)"})["text"]:
        return _result_or_raise(response)
    if not arguments:
        # As a console runs it: the last statement gives the value. An objectId's middle part is its context.
        context = int(anchor.split(".")[1])
        response = await document.session.send(
            "Runtime.evaluate", expression=script, contextId=context, replMode=True, **_EVALUATE_OPTIONS
        )
        if not _exception_text(response).startswith("SyntaxError: Illegal return statement"):
            return _result_or_raise(response)
    return _result_or_raise(await call(script))


def _exception_text(response: Json) -> str:
    thrown = response.get("exceptionDetails", {})
    exception = thrown.get("exception", {})
    return str(exception.get("description", exception.get("value", thrown.get("text", ""))))


def _result_or_raise(response: Json) -> Json:
    if "exceptionDetails" in response:
        message = _exception_text(response).partition("\n    at ")[0][:2000]
        raise Failure(
            "page_error",
            f"The script threw: {message}",
            "Correct the script; text or inspect shows the page.",
        )
    result: Json = response["result"]
    return result
