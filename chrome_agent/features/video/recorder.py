"""The recorder's process: reads RecorderOptions from stdin, and records until it has a reason to stop."""

import asyncio
import sys
import time
from pathlib import Path

import msgspec

from chrome_agent.browser.attach import try_connect
from chrome_agent.cdp.connection import CdpError, Session
from chrome_agent.errors import Failure
from chrome_agent.features.video.encoder import VideoEncoder
from chrome_agent.features.video.recorder_process import RecorderOptions, RecorderProcess, RecordingStatus
from chrome_agent.features.video.screencast import Screencast
from chrome_agent.secrets import log_setup
from chrome_agent.secrets.redaction import Secrets
from chrome_agent.store import files
from chrome_agent.store.locks import locked

_MARK_DURATION_S = 0.7


class VideoRecorder:
    def __init__(self, options: RecorderOptions) -> None:
        self._options = options
        self._process = RecorderProcess(Path(options.folder))
        self._status = RecordingStatus(path=options.path)

    async def run(self) -> None:
        async with locked(self._process.lock_file):
            try:
                await self._record()
            except (Failure, CdpError, OSError) as error:
                self._status.stopped_by, self._status.error = "error", str(error)
            # Do not recreate a profile folder that was deleted during the recording.
            if self._process.status_file.parent.exists():
                files.save(self._process.status_file, self._status)

    async def _record(self) -> None:
        options = self._options
        connection = await try_connect(options.endpoint, options.headers)
        if connection is None:
            raise ConnectionError("this browser takes no second connection.")
        attached = await connection.root.send("Target.attachToTarget", targetId=options.target, flatten=True)
        session, secrets = connection.session(attached["sessionId"]), Secrets()
        secrets.add(options.secrets)
        log_setup.log_to_file(secrets)
        screencast = Screencast(session, secrets)
        screencast_task = asyncio.create_task(screencast.run())
        encoder = None
        try:
            while screencast.latest_jpeg is None:
                if screencast_task.done() or self._stop_reason(session, screencast):
                    raise ConnectionError("the page gave no picture.")
                await asyncio.sleep(0.02)
            encoder = VideoEncoder(options.ffmpeg, Path(options.path), screencast.page_size, options.fps)
            files.save(self._process.status_file, self._status)
            await self._feed_encoder(session, screencast, encoder)
        finally:
            screencast_task.cancel()
            await screencast.unmask()
            connection.close()
            if encoder:
                await encoder.finish()

    async def _feed_encoder(self, session: Session, screencast: Screencast, encoder: VideoEncoder) -> None:
        """Send the latest frame at a steady rate, so that the video plays in real time."""
        status, fps = self._status, self._options.fps
        started_at = screencast.last_activity = time.monotonic()
        count, end = 0, None
        while not encoder.failed:
            frame_time = started_at + count / fps
            await asyncio.sleep(frame_time - time.monotonic())
            ages = [(x, y, (frame_time - when) / _MARK_DURATION_S) for when, x, y in screencast.clicks[-20:]]
            encoder.add_frame(
                screencast.latest_jpeg or b"",
                [mark for mark in ages if 0 <= mark[2] <= 1],
                screencast.page_size,
            )
            count += 1
            status.seconds, status.clicks = round(count / fps, 2), len(screencast.clicks)
            if end is None and (reason := self._stop_reason(session, screencast)):
                status.stopped_by = reason
                # Record a little longer, to show the last click and its effect.
                end = frame_time if reason == "max_seconds" else time.monotonic() + _MARK_DURATION_S
            if end is not None and frame_time >= end:
                return

    def _stop_reason(self, session: Session, screencast: Screencast) -> str | None:
        reasons = {
            "stop": self._process.stop_file.exists(),
            "page_closed": session.detached or session.connection.closed,
            "max_seconds": self._status.seconds >= self._options.max_seconds,
            "idle": screencast.latest_jpeg
            and time.monotonic() - screencast.last_activity >= self._options.idle_seconds,
        }
        return next((reason for reason, applies in reasons.items() if applies), None)


if __name__ == "__main__":
    log_setup.log_to_file(all_loggers=True)
    asyncio.run(VideoRecorder(msgspec.json.decode(sys.stdin.buffer.read(), type=RecorderOptions)).run())
