"""The `checkpoint` command, which saves, restores, imports and exports cookies and storage."""

import time
from datetime import UTC, datetime
from typing import Annotated, Literal

from msgspec import Meta

from chrome_agent.commands import navigate
from chrome_agent.commands.base.context import CommandContext
from chrome_agent.commands.base.declaration import CliSpec, CommandRequest, command
from chrome_agent.commands.base.output_paths import output_path
from chrome_agent.errors import Failure, nearest
from chrome_agent.features.checkpoints import format, playwright, save_restore
from chrome_agent.store import files
from chrome_agent.types import Json, ReplyModel
from chrome_agent.urls import full_url, origin_of, without_query
from chrome_agent.verdict.landing import Landing

_NO_PAGE_CHANGE = {"acts": False, "navigates": False}
_TRAITS_BY_ACTION: dict[str, Json] = {
    "save": {**_NO_PAGE_CHANGE, "during_dialog": False},
    "restore": {"writes_files": False},
    "list": {**_NO_PAGE_CHANGE, "needs": "nothing", "writes_files": False, "repeatable": True},
}


class CheckpointRequest(CommandRequest, frozen=True, kw_only=True):
    """Save or restore cookies, web storage, IndexedDB, passkeys, URL and scroll.

    A restore also removes what was stored since. import and export use Playwright's storage-state JSON.
    """

    action: Annotated[
        Literal["save", "restore", "list", "remove", "import", "export"], Meta(description="What to do.")
    ]
    name: Annotated[str, Meta(description="The checkpoint, which any browser may restore.")] = "default"
    file: Annotated[str, Meta(description="The storage-state file to import, or to export to.")] | None = None
    merge: Annotated[bool, Meta(description="Restore without removing what the checkpoint lacks.")] = False

    def check(self) -> None:
        format.checkpoint_path(self.name)
        if self.action == "import" and self.file is None:
            raise Failure(
                "bad_request", "checkpoint import needs `file`.", "Write checkpoint import NAME FILE."
            )
        if self.action not in ("import", "export") and self.file is not None:
            raise Failure("bad_request", f"checkpoint {self.action} takes no file.", "Use import or export.")

    def traits(self) -> Json:
        return _TRAITS_BY_ACTION.get(self.action, {**_NO_PAGE_CHANGE, "needs": "nothing"})

    def url_to_open(self) -> str | None:
        saved = format.load_checkpoint(self.name) if self.action == "restore" else None
        return full_url(saved.url) if saved and saved.url else None


class CheckpointInfo(ReplyModel):
    name: str
    saved_at: str | None = None
    url: str | None = None
    error: str | None = None


class CheckpointReply(ReplyModel):
    message: str
    warnings: list[str]
    name: str | None = None
    path: str | None = None
    url: str | None = None
    landed: Landing | None = None
    cookies: int | None = None
    origins: int | None = None
    checkpoints: list[CheckpointInfo] | None = None


def _show(reply: Json, _: Json) -> str:
    lines = [" ".join(each.values()) for each in reply.get("checkpoints", ())]
    return "\n".join(lines or filter(None, [reply["message"], reply.get("url")]))


@command(
    "checkpoint",
    CliSpec("checkpoint save logged-in", ("action", "name", "file"), show=_show),
    group="Automate",
    acts=True,
    navigates=True,
    writes_files=True,
    during_dialog=True,
)
async def checkpoint(request: CheckpointRequest, context: CommandContext) -> CheckpointReply:
    name, path = request.name, format.checkpoint_path(request.name)
    warnings: list[str] = []
    if request.action == "list":
        checkpoints = [_checkpoint_info(each) for each in _checkpoint_names()]
        return CheckpointReply(
            message=f"{len(checkpoints)} checkpoints", warnings=[], checkpoints=checkpoints
        )
    if request.action == "restore":
        return await _restore(request, context)
    if request.action == "remove":
        if not path.exists():
            raise _not_found_error(name)
        path.unlink()
        return CheckpointReply(message=f"Removed checkpoint {name!r}", warnings=[], name=name)
    if request.action == "export":
        saved = _load_existing(name)
        path = output_path(context, None, request.file, name, ".json")
        files.write_private(path, playwright.dump_storage_state(saved, warnings))
        if any(each.session for each in saved.origins.values()):
            warnings.append("Session storage has no place in Playwright's format, and was left out.")
    else:
        # Loading raises for a damaged or newer file, which must not be overwritten.
        format.load_checkpoint(name)
        if request.file is None:
            saved = await save_restore.take_checkpoint(context.page_context, warnings)
        else:
            saved = playwright.load_storage_state(context.resolve_path(request.file), time.time(), warnings)
        files.save(path, saved, durable=True)
    past_tense = {"save": "Saved", "import": "Imported", "export": "Exported"}[request.action]
    reply = _summary_reply(past_tense, name, len(saved.cookies), saved, warnings)
    reply.path = str(path)
    reply.message += f" to {path}" if request.action == "export" else ""
    return reply


async def _restore(request: CheckpointRequest, context: CommandContext) -> CheckpointReply:
    saved = _load_existing(request.name)
    warnings: list[str] = []
    cookies = await save_restore.restore_checkpoint(
        context.page, saved, lambda url: navigate.navigate_to(context, url), request.merge, warnings
    )
    reply = _summary_reply("Restored", request.name, cookies, saved, warnings)
    if saved.url is None:
        reply.message += ". It has no URL: run goto or reload to use it"
        return reply
    try:
        if origin_of(saved.url) and context.page.frames.main.url == saved.url:
            navigated = await navigate.reload(navigate.ReloadRequest(), context)
        else:
            navigated = await navigate.navigate_to(context, saved.url)
    except Failure as failure:
        if failure.code != "navigation_failed":
            raise
        warnings.append(f"Cookies and storage are restored, but not the page. {failure.error}")
        return reply
    reply.url, reply.landed = navigated.url, navigated.landed
    if navigated.landed and (
        navigated.landed.redirected or navigated.landed.serving in ("error", "challenge")
    ):
        warnings.append("The site did not answer with the saved page; its session may have ended.")
    else:
        await save_restore.restore_scroll(context.page_context, saved.scroll, warnings)
    return reply


def _summary_reply(
    past_tense: str, name: str, cookies: int, saved: format.Checkpoint, warnings: list[str]
) -> CheckpointReply:
    origins = len(saved.origins)
    contents = f"{cookies} cookie{'s' * (cookies != 1)}, storage of {origins} origin{'s' * (origins != 1)}"
    if saved.passkeys and past_tense != "Exported":
        contents += f", {len(saved.passkeys)} passkey{'s' * (len(saved.passkeys) != 1)}"
    return CheckpointReply(
        message=f"{past_tense} {name!r}: {contents}",
        warnings=warnings,
        name=name,
        cookies=cookies,
        origins=origins,
    )


def _checkpoint_names() -> list[str]:
    return sorted(path.stem for path in format.checkpoints_folder().glob("[!.]*.json"))


def _load_existing(name: str) -> format.Checkpoint:
    if saved := format.load_checkpoint(name):
        return saved
    raise _not_found_error(name)


def _not_found_error(name: str) -> Failure:
    suggestion = nearest(name, _checkpoint_names())
    hint = f"Did you mean {suggestion!r}?" if suggestion else "See checkpoint list."
    return Failure("not_found", f"There is no checkpoint {name!r}.", hint)


def _checkpoint_info(name: str) -> CheckpointInfo:
    try:
        saved = _load_existing(name)
    except Failure as failure:
        return CheckpointInfo(name=name, error=failure.error)
    when = datetime.fromtimestamp(saved.saved_at, UTC).isoformat(timespec="seconds")
    return CheckpointInfo(name=name, saved_at=when, url=saved.url and without_query(saved.url))
