"""The `record` command, which records a video of the page."""

import asyncio
import os
import shutil
from typing import Annotated, Literal

from msgspec import Meta

from chrome_agent.browser.endpoints import takes_one_connection
from chrome_agent.browser.profile import Profile
from chrome_agent.commands.base.context import CommandContext
from chrome_agent.commands.base.declaration import CliSpec, CommandRequest, command
from chrome_agent.commands.base.output_paths import Filename, Out, output_path
from chrome_agent.errors import Failure
from chrome_agent.features.video.recorder_process import RecorderOptions, RecorderProcess
from chrome_agent.types import Json, ReplyModel

_STOP_MESSAGES = {
    "idle": "It stopped by itself, when nothing was done for idle_seconds.",
    "max_seconds": "It stopped by itself, at max_seconds.",
    "page_closed": "It stopped when the page or browser closed.",
    "crash": "The recorder was killed; the file plays up to about then.",
}


class RecordRequest(CommandRequest, frozen=True, kw_only=True):
    """Film the page to an MP4, with clicks marked and secrets masked. Needs ffmpeg."""

    action: Annotated[Literal["start", "stop"], Meta(description="What to do.")]
    filename: Filename | None = None
    out: Out | None = None
    fps: Annotated[int, Meta(ge=2, le=30, description="Frames a second.")] = 10
    max_seconds: Annotated[float, Meta(ge=1, le=86_400, description="Stop at this length.")] = 1800
    idle_seconds: Annotated[
        float, Meta(ge=1, le=1e9, description="Stop after so long with no input or navigation.")
    ] = 300

    def check(self) -> None:
        if self.action == "stop" and (self.out or self.filename):
            raise Failure("bad_request", "The file is named at record start.", "Run record stop alone.")

    def traits(self) -> Json:
        return {"needs": "nothing"} if self.action == "stop" else {}


class RecordReply(ReplyModel):
    message: str
    path: str
    seconds: float | None = None
    clicks: int | None = None
    bytes: int | None = None
    # stop, idle, max_seconds, page_closed or crash
    stopped_by: str | None = None


def _show(reply: Json, _: Json) -> str:
    return f"{reply['message']}\n{reply['path']}"


@command(
    "record",
    CliSpec("record start --out run.mp4", ("action",), show=_show),
    group="Automate",
    writes_files=True,
)
async def record(request: RecordRequest, context: CommandContext) -> RecordReply:
    recorder = RecorderProcess(Profile(context.settings.browser).page_folder(context.settings.page))
    if request.action == "stop":
        async with asyncio.timeout(request.timeout_s(context.settings.timeout)):
            return await _stop_recording(recorder)
    if recorder.running:
        raise Failure("busy", "This page is being recorded already.", "Run record stop first.")
    chrome = context.pages.chrome
    if takes_one_connection(chrome.endpoint):
        raise Failure(
            "unsupported",
            "Recording needs a second connection, which at this address may start another browser.",
            "Use the provider's own recording, or screenshot.",
        )
    ffmpeg = shutil.which("ffmpeg", path=context.client.env.get("PATH"))
    if ffmpeg is None:
        raise Failure("unsupported", "ffmpeg is not on PATH.", "Install it, as with apt install ffmpeg.")
    path = output_path(context, request.filename, request.out, "video", ".mp4")
    options = RecorderOptions(
        folder=str(context.page.folder),
        endpoint=chrome.endpoint,
        headers=list(chrome.headers),
        target=context.page.target,
        ffmpeg=ffmpeg,
        path=str(path),
        fps=request.fps,
        max_seconds=request.max_seconds,
        idle_seconds=request.idle_seconds,
        secrets=list(context.engine.secrets),
    )
    await recorder.start(options, context.client.env)
    return RecordReply(message="Recording; end it with record stop.", path=str(path))


async def _stop_recording(recorder: RecorderProcess) -> RecordReply:
    status = await recorder.stop()
    if status is None:
        raise Failure(
            "not_found", "This page is not being recorded.", "Run record start, or name the right page."
        )
    if status.error:
        raise Failure("io", status.error, "The file may play up to the failure.", path=status.path)
    stopped_by = status.stopped_by
    return RecordReply(
        message=_STOP_MESSAGES.get(stopped_by or "crash", f"Recorded {status.seconds:g} s."),
        path=status.path,
        seconds=status.seconds if stopped_by else None,
        clicks=status.clicks if stopped_by else None,
        bytes=os.path.getsize(status.path),
        stopped_by=stopped_by or "crash",
    )
