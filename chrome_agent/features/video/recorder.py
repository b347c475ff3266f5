"""The recorder's process: reads an Order from stdin, and films until it has a reason to stop."""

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
from chrome_agent.secrets.redaction import Secrets
from chrome_agent.store import files
from chrome_agent.store.locks import locked

_MARK_DURATION_S = 0.7


class VideoRecorder:
    def __init__(self, order: RecorderOptions) -> None:
        self._options = order
        self._process = RecorderProcess(Path(order.folder))
        self._status = RecordingStatus(path=order.path)

    async def run(self) -> None:
        async with locked(self._process.lock_file):
            try:
                await self._record()
            except (Failure, CdpError, OSError) as error:
                self._status.stopped_by, self._status.error = "error", str(error)
            # A profile that was deleted meanwhile stays deleted.
            if self._process.status_file.parent.exists():
                files.save(self._process.status_file, self._status)

    async def _record(self) -> None:
        order = self._options
        connection = await try_connect(order.endpoint)
        if connection is None:
            raise ConnectionError("this browser takes no second connection.")
        attached = await connection.root.send("Target.attachToTarget", targetId=order.target, flatten=True)
        session, secrets = connection.session(attached["sessionId"]), Secrets()
        secrets.add(order.secrets)
        camera = Screencast(session, secrets)
        filming = asyncio.create_task(camera.run())
        encoder = None
        try:
            while camera.latest_jpeg is None:
                if filming.done() or self._stop_reason(session, camera):
                    raise ConnectionError("the page gave no picture.")
                await asyncio.sleep(0.02)
            encoder = VideoEncoder(order.ffmpeg, Path(order.path), camera.page_size, order.fps)
            files.save(self._process.status_file, self._status)
            await self._feed_encoder(session, camera, encoder)
        finally:
            filming.cancel()
            await camera.unmask()
            connection.close()
            if encoder:
                await encoder.finish()

    async def _feed_encoder(self, session: Session, camera: Screencast, encoder: VideoEncoder) -> None:
        """The latest picture at a steady rate, so that the video keeps the clock's time."""
        progress, fps = self._status, self._options.fps
        began = camera.last_activity = time.monotonic()
        count, end = 0, None
        while not encoder.failed:
            moment = began + count / fps
            await asyncio.sleep(moment - time.monotonic())
            ages = [(x, y, (moment - when) / _MARK_DURATION_S) for when, x, y in camera.clicks[-20:]]
            encoder.add_frame(
                camera.latest_jpeg or b"", [mark for mark in ages if 0 <= mark[2] <= 1], camera.page_size
            )
            count += 1
            progress.seconds, progress.clicks = round(count / fps, 2), len(camera.clicks)
            if end is None and (reason := self._stop_reason(session, camera)):
                progress.stopped_by = reason
                # Long enough to see the last click and what it did.
                end = moment if reason == "max_seconds" else time.monotonic() + _MARK_DURATION_S
            if end is not None and moment >= end:
                return

    def _stop_reason(self, session: Session, camera: Screencast) -> str | None:
        reasons = {
            "stop": self._process.stop_file.exists(),
            "page_closed": session.detached or session.connection.closed,
            "max_seconds": self._status.seconds >= self._options.max_seconds,
            "idle": camera.latest_jpeg
            and time.monotonic() - camera.last_activity >= self._options.idle_seconds,
        }
        return next((reason for reason, holds in reasons.items() if holds), None)


if __name__ == "__main__":
    asyncio.run(VideoRecorder(msgspec.json.decode(sys.stdin.buffer.read(), type=RecorderOptions)).run())
