"""What can be read from a paused page: its variables, its source line, and expressions."""

from contextlib import suppress
from typing import Any

import orjson

from chrome_agent.cdp import codec
from chrome_agent.cdp.connection import CdpError
from chrome_agent.errors import Failure
from chrome_agent.features.devtools import source_files
from chrome_agent.features.devtools.debugger import Debugger, DebuggerPause
from chrome_agent.features.devtools.script_catalog import ParsedScript
from chrome_agent.injected import scripts
from chrome_agent.secrets.redaction import REDACTED
from chrome_agent.types import Json

_LISTED_SCOPES = ("local", "block", "catch", "closure", "with")
_MAX_VARIABLES = 40
_MAX_WIDTH = 160
_WATCH_TIMEOUT_MS = 500


async def read_variables(debugger: Debugger, pause: DebuggerPause, depth: int) -> dict[str, str]:
    """The variables of the frame and of the functions around it, innermost first. No getter is run."""
    variables: dict[str, str] = {}
    for scope in pause.frames[depth][1]["scopeChain"]:
        if scope["type"] in _LISTED_SCOPES and len(variables) < _MAX_VARIABLES:
            response = await pause.session.send(
                "Runtime.getProperties",
                objectId=scope["object"]["objectId"],
                ownProperties=True,
                generatePreview=True,
            )
            for each in response["result"]:
                if "value" in each and len(variables) < _MAX_VARIABLES:
                    variables.setdefault(each["name"], preview_value(debugger, each["value"]))
    return variables


async def _evaluate(pause: DebuggerPause, depth: int, expression: str, **options: Any) -> Json:
    return await pause.session.send(
        "Debugger.evaluateOnCallFrame",
        callFrameId=pause.frames[depth][1]["callFrameId"],
        expression=expression,
        objectGroup="backtrace",
        silent=True,
        **options,
    )


async def read_watches(debugger: Debugger, pause: DebuggerPause, depth: int) -> dict[str, str]:
    """Each watch expression's value. Chrome refuses one that would change anything."""
    values = {}
    for expression in debugger.watches:
        try:
            response = await _evaluate(
                pause,
                depth,
                expression,
                generatePreview=True,
                throwOnSideEffect=True,
                timeout=_WATCH_TIMEOUT_MS,
            )
        except CdpError as error:
            values[expression] = f"({error.message})"
        else:
            text = preview_value(debugger, response["result"])
            values[expression] = f"({text})" if "exceptionDetails" in response else text
    return values


def preview_value(debugger: Debugger, value: Json) -> str:
    """A Runtime.RemoteObject on one line."""
    secrets = debugger.page.secrets

    def quoted(text: str) -> str:
        return orjson.dumps(REDACTED if secrets.is_secret(text) else secrets.scrub(text)).decode()

    def member(each: Json) -> str:
        text = each.get("value") or each["type"]
        if each["type"] != "string":
            return str(text)
        # Chrome cuts the middle out of a long string, which may leave part of a secret that cannot be scrubbed.
        return "(long string)" if secrets and "…" in text else quoted(each.get("value", ""))

    preview = value.get("preview")
    if value["type"] == "string":
        text = quoted(value["value"])
    elif preview and value.get("subtype") in (None, "array"):
        is_array = value.get("subtype") == "array"
        members = [member(p) if is_array else f"{p['name']}: {member(p)}" for p in preview["properties"]]
        inner = ", ".join(members + ["…"] * preview["overflow"])
        text = f"[{inner}]" if is_array else f"{value['description'].removeprefix('Object')}{{{inner}}}"
    elif "description" in value:
        text = value["description"].partition("\n")[0]
    else:
        text = orjson.dumps(value["value"]).decode() if "value" in value else value["type"]
    text = secrets.scrub(text)
    return text[:_MAX_WIDTH] + "…" * (len(text) > _MAX_WIDTH)


def function_name(debugger: Debugger, script: ParsedScript, frame: Json) -> str:
    name, location = frame["functionName"], frame.get("functionLocation")
    if location:
        name = debugger.resolver.function_name(
            script, name, location["lineNumber"], location.get("columnNumber", 0)
        )
    return debugger.resolver.display_name(name) or "(anonymous)"


async def source_line(debugger: Debugger, pause: DebuggerPause, depth: int) -> str | None:
    script, frame = pause.frames[depth]
    line, column = frame["location"]["lineNumber"], frame["location"].get("columnNumber", 0)
    original = debugger.resolver.original_position(script, line, column)
    if original:
        line, column = original.line, original.column
    else:
        line, column = script.from_file_position(line, column)
    file = source_files.SourceFile(script, original.source if original else None)
    for _, text in await source_files.read_texts([file], debugger.resolver, debugger.page.secrets):
        with suppress(IndexError):
            full_line: str = text.split("\n")[line]
            start = 0 if len(full_line) <= _MAX_WIDTH else max(column - _MAX_WIDTH // 4, 0)
            return full_line[start : start + _MAX_WIDTH].strip()
    return None


async def evaluate_on_frame(
    debugger: Debugger, pause: DebuggerPause, depth: int, expression: str, timeout_s: float
) -> Any:
    try:
        response = await _evaluate(pause, depth, expression, timeout=timeout_s * 1000)
    except CdpError as error:
        if "terminated" not in error.message:
            raise
        raise Failure(
            "timeout", "The expression did not finish, and was ended.", "The page is still paused."
        ) from error
    result = response["result"]
    if "objectId" in result and "exceptionDetails" not in response:
        if result["type"] == "symbol" or result.get("subtype") == "promise":
            return result["description"]
        response = await pause.session.send(
            "Runtime.callFunctionOn",
            functionDeclaration=scripts.source("instruments/value"),
            objectId=result["objectId"],
            returnByValue=True,
            silent=True,
        )
        result = response["result"]
        if "exceptionDetails" not in response:
            return codec.loads(result.get("value", "null").encode())
    if thrown := response.get("exceptionDetails"):
        raise Failure(
            "page_error",
            f"The expression threw: {preview_value(debugger, thrown.get('exception', result))}",
            "debug stack lists the variables, by the names that they have in the served code.",
        )
    return result.get("value", result.get("unserializableValue", "").removesuffix("n") or None)
