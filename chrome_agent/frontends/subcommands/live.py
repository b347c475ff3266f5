"""The `live` subcommand: sets up live mode. It changes the user's Chrome, so pipe and MCP clients lack it."""

import asyncio
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from chrome_agent.browser.live import install, relay
from chrome_agent.commands.base.context import absolute_path
from chrome_agent.commands.base.settings import Settings
from chrome_agent.errors import Failure
from chrome_agent.frontends.output import print_result
from chrome_agent.frontends.subcommand_registry import Subcommand
from chrome_agent.types import Json

_LOAD_EXTENSION_HINT = (
    f"In chrome://extensions, turn on Developer mode, choose Load unpacked and pick {install.EXTENSION}"
)


class LiveFlags(msgspec.Struct, kw_only=True):
    """Set up live mode, in which --connect live works in your own Chrome, with your logins.

    install registers the extension's host and prints the one step that is left to you.
    """

    action: Annotated[Literal["install", "status", "uninstall"], Meta(description="What to do.")] = "status"
    user_data_dir: (
        Annotated[str, Meta(description="Only the Chrome that is started with this --user-data-dir.")] | None
    ) = None


def _install(user_data: Path | None) -> tuple[Json, list[str]]:
    manifests = [str(path) for path in install.install(user_data)]
    lines = [*(f"Registered {path}" for path in manifests), f"One step is left. {_LOAD_EXTENSION_HINT}"]
    return {"manifests": manifests, **_extension_info(), "hint": _LOAD_EXTENSION_HINT}, lines


def _uninstall(user_data: Path | None) -> tuple[Json, list[str]]:
    removed = [str(path) for path in install.uninstall(user_data)]
    if not removed:
        return {"removed": []}, ["The host was not registered."]
    # Reconnecting ends each running native host. Only a browser that is still registered starts a new one.
    asyncio.run(relay.send_to_all("Live.reconnect"))
    hint = "Remove the chrome-agent extension in chrome://extensions."
    return {"removed": removed, "hint": hint}, [*(f"Removed {path}" for path in removed), hint]


def _status(user_data: Path | None) -> tuple[Json, list[str]]:
    manifests = [str(path) for path in install.registered_manifests(user_data)]
    statuses = asyncio.run(relay.send_to_all("Live.status"))
    browsers = [
        {"name": name, "stopped": each["stopped"], "tabs": each["tabs"]} for name, each in statuses.items()
    ]
    lines = [f"Registered {path}" for path in manifests] or ["The host is not registered."]
    for browser in browsers:
        lines.append(f"live:{browser['name']} {'stopped by the user' if browser['stopped'] else 'connected'}")
        lines += [
            f"  {tab['id'][:8]} {tab['url']} held by {tab['owner']} for {tab['lease_ends_in_s']} s more"
            for tab in browser["tabs"]
        ]
    hint = None
    if not manifests:
        hint = "Run chrome-agent live install."
    elif not browsers and not install.launcher_is_current():
        hint = "The host's launcher is missing or from another installation. Run chrome-agent live install."
    elif not browsers:
        hint = f"No browser is connected. Start Chrome, and load the extension if it is not there: {_LOAD_EXTENSION_HINT}"
    elif any(each["protocol"] != relay.PROTOCOL for each in statuses.values()):
        hint = "The extension is from another release. Reload it in chrome://extensions."
    reply = {"installed": bool(manifests), "manifests": manifests, **_extension_info(), "browsers": browsers}
    return (reply | {"hint": hint}, [*lines, hint]) if hint else (reply, lines)


def _extension_info() -> Json:
    return {"extension": str(install.EXTENSION), "extension_id": install.extension_id()}


def main(flags: LiveFlags, settings: Settings) -> int:
    relay.require_sockets()
    user_data = None
    if flags.user_data_dir is not None:
        user_data = absolute_path(flags.user_data_dir, Path.cwd())
        if user_data.is_file():
            raise Failure(
                "bad_request",
                f"{flags.user_data_dir!r} is not a folder.",
                "Give the parent of Profile Path in chrome://version.",
            )
    reply, lines = {"install": _install, "status": _status, "uninstall": _uninstall}[flags.action](user_data)
    return print_result(settings, reply, *lines)


SUBCOMMAND = Subcommand(LiveFlags, main, "live install", "Browser", ("action",))
