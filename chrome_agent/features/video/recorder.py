"""The recorder's process: reads an Order from stdin, and films until it has a reason to stop."""

import asyncio
import sys
import time
from pathlib import Path

import msgspec

from chrome_agent.browser.attach import dial
from chrome_agent.cdp.connection import CdpError, Session
from chrome_agent.errors import Failure
from chrome_agent.features.video.encoder import VideoEncoder
from chrome_agent.features.video.recorder_process import RecorderOptions, RecorderProcess, RecordingStatus
from chrome_agent.features.video.screencast import Screencast
from chrome_agent.secrets.redaction import Secrets
from chrome_agent.store import files
from chrome_agent.store.locks import locked

_MARK_SECONDS = 0.7


class VideoRecorder:
    def __init__(self, order: RecorderOptions) -> None:
        self._order = order
        self._job = RecorderProcess(Path(order.folder))
        self._progress = RecordingStatus(path=order.path)

    async def run(self) -> None:
        async with locked(self._job.lock):
            try:
                await self._record()
            except (Failure, CdpError, OSError) as error:
                self._progress.stopped_by, self._progress.error = "error", str(error)
            # A profile that was deleted meanwhile stays deleted.
            if self._job.progress.parent.exists():
                files.save(self._job.progress, self._progress)

    async def _record(self) -> None:
        order = self._order
        connection = await dial(order.endpoint)
        if connection is None:
            raise ConnectionError("this browser takes no second connection.")
        attached = await connection.root.send("Target.attachToTarget", targetId=order.target, flatten=True)
        session, secrets = connection.session(attached["sessionId"]), Secrets()
        secrets.add(order.secrets)
        camera = Screencast(session, secrets)
        filming = asyncio.create_task(camera.run())
        encoder = None
        try:
            while camera.picture is None:
                if filming.done() or self._reason(session, camera):
                    raise ConnectionError("the page gave no picture.")
                await asyncio.sleep(0.02)
            encoder = VideoEncoder(order.ffmpeg, Path(order.path), camera.shape, order.fps)
            files.save(self._job.progress, self._progress)
            await self._feed(session, camera, encoder)
        finally:
            filming.cancel()
            await camera.unmask()
            connection.close()
            if encoder:
                await encoder.finish()

    async def _feed(self, session: Session, camera: Screencast, encoder: VideoEncoder) -> None:
        """The latest picture at a steady rate, so that the video keeps the clock's time."""
        progress, fps = self._progress, self._order.fps
        began = camera.last_activity = time.monotonic()
        count, end = 0, None
        while not encoder.failed:
            moment = began + count / fps
            await asyncio.sleep(moment - time.monotonic())
            ages = [(x, y, (moment - when) / _MARK_SECONDS) for when, x, y in camera.clicks[-20:]]
            encoder.add(camera.picture or b"", [mark for mark in ages if 0 <= mark[2] <= 1], camera.shape)
            count += 1
            progress.seconds, progress.clicks = round(count / fps, 2), len(camera.clicks)
            if end is None and (reason := self._reason(session, camera)):
                progress.stopped_by = reason
                # Long enough to see the last click and what it did.
                end = moment if reason == "max_seconds" else time.monotonic() + _MARK_SECONDS
            if end is not None and moment >= end:
                return

    def _reason(self, session: Session, camera: Screencast) -> str | None:
        reasons = {
            "stop": self._job.stop_sign.exists(),
            "page_closed": session.detached or session.connection.closed,
            "max_seconds": self._progress.seconds >= self._order.max_seconds,
            "idle": camera.picture and time.monotonic() - camera.last_activity >= self._order.idle_seconds,
        }
        return next((reason for reason, holds in reasons.items() if holds), None)


if __name__ == "__main__":
    asyncio.run(VideoRecorder(msgspec.json.decode(sys.stdin.buffer.read(), type=RecorderOptions)).run())
