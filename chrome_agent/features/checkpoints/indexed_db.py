"""Reading and writing an origin's IndexedDB, through a frame of that origin."""

import asyncio
import json

import msgspec

from chrome_agent.cdp.connection import CdpError, Session
from chrome_agent.features.checkpoints.format import Database
from chrome_agent.injected import scripts
from chrome_agent.types import Json

MAX_MB = 32
# Opening a database waits for as long as another tab is upgrading it.
_TIMEOUT_S = 10.0


async def read(session: Session, frame: str, origin: str, warnings: list[str]) -> list[Database] | None:
    """None if the databases could not be saved."""
    try:
        result = await _run(session, frame, {"limit": MAX_MB << 20})
        databases = msgspec.convert(result["databases"], list[Database] | None)
    except (CdpError, TimeoutError):
        warnings.append(f"The IndexedDB of {origin} could not be read, and is not saved.")
        return None
    if databases is None:
        warnings.append(f"The IndexedDB of {origin} has over {MAX_MB} MB, and is not saved.")
    elif result["skipped"]:
        warnings.append(
            f"{result['skipped']} IndexedDB records of {origin} are not saved: they hold something that cannot "
            "leave the browser, such as a key that is not extractable."
        )
    saved: list[Database] | None = databases
    return saved


async def write(
    session: Session, frame: str, origin: str, databases: list[Database], warnings: list[str]
) -> None:
    """Replace the databases of these names."""
    try:
        for each in databases:
            # Unlike a script's, this deletion closes the connections of other tabs instead of waiting for them.
            await session.send("IndexedDB.deleteDatabase", securityOrigin=origin, databaseName=each.name)
        await _run(session, frame, {"databases": msgspec.to_builtins(databases)})
    except (CdpError, TimeoutError):
        warnings.append(f"The IndexedDB of {origin} could not be restored.")


async def _run(session: Session, frame: str, request: Json) -> Json:
    async with asyncio.timeout(_TIMEOUT_S):
        world = await session.send("Page.createIsolatedWorld", frameId=frame, worldName="storage")
        response = await session.send(
            "Runtime.callFunctionOn",
            functionDeclaration=scripts.expression("checkpoints/indexed-db"),
            executionContextId=world["executionContextId"],
            arguments=[{"value": json.dumps(request)}],
            awaitPromise=True,
        )
    if "exceptionDetails" in response:
        raise CdpError("IndexedDB", "the script threw")
    result: Json = json.loads(response["result"]["value"])
    return result
