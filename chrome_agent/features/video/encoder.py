"""Encoding frames with ffmpeg. Click marks are drawn on a separate layer, so they are never put in the page."""

import asyncio
import math
import os
import struct
import subprocess
import zlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from chrome_agent.errors import Failure
from chrome_agent.store.files import write_private

# A click's x and y as fractions of the frame, and how far its ring has spread, from 0 to 1.
ClickMark = tuple[float, float, float]
# Transparent, red and white.
_PALETTE = bytes((0, 0, 0, 255, 32, 64, 255, 255, 255))
_MAX_SIDE = 1920


class VideoEncoder:
    def __init__(self, ffmpeg: str, path: Path, size: tuple[float, float], fps: int) -> None:
        self._ffmpeg, self._path = ffmpeg, path
        scale = min(1, _MAX_SIDE / max(size))
        width, height = self._size = (
            max(2, int(size[0] * scale) // 2 * 2),
            max(2, int(size[1] * scale) // 2 * 2),
        )
        self._empty_layer = draw_click_layer(self._size, ())
        write_private(path, b"")
        marks, marks_in = os.pipe()
        pipe_options = (
            "-f",
            "image2pipe",
            "-framerate",
            str(fps),
            "-probesize",
            "32",
            "-threads",
            "1",
            "-c:v",
        )
        fit_filter = f"scale={width}:{height}:force_original_aspect_ratio=decrease:out_range=tv,pad={width}:{height}:0:0"
        with open(path, "wb") as file:
            self._process = subprocess.Popen(
                [
                    *(ffmpeg, "-v", "error", "-nostdin", *pipe_options, "mjpeg", "-i", "pipe:0"),
                    *(*pipe_options, "png", "-i", f"pipe:{marks}"),
                    *("-filter_complex", f"[0]{fit_filter},setsar=1,format=yuv420p[page];[page][1]overlay"),
                    *("-c:v", "libx264", "-preset", "veryfast", "-tune", "zerolatency", "-g", str(fps * 5)),
                    # Write fragments of one second, so that the file is playable if recording is cut short.
                    *("-movflags", "empty_moov+default_base_moof", "-frag_duration", "1000000"),
                    *("-flush_packets", "1", "-f", "mp4", "pipe:1"),
                ],
                stdin=subprocess.PIPE,
                stdout=file,
                stderr=subprocess.PIPE,
                pass_fds=(marks,),
            )
        os.close(marks)
        assert self._process.stdin
        # A thread for each pipe, since ffmpeg reads them in an order of its own.
        self._pipes = [(pipe, ThreadPoolExecutor(1)) for pipe in (self._process.stdin, open(marks_in, "wb"))]  # noqa: SIM115

    @property
    def failed(self) -> bool:
        return self._process.poll() is not None

    def add_frame(self, jpeg: bytes, marks: Sequence[ClickMark], page_size: tuple[float, float]) -> None:
        """`page_size` is the page's current size, which may no longer fill the frame."""
        scale = min(self._size[0] / page_size[0], self._size[1] / page_size[1])
        x_scale, y_scale = page_size[0] * scale / self._size[0], page_size[1] * scale / self._size[1]
        scaled_marks = [(x * x_scale, y * y_scale, age) for x, y, age in marks]
        images = (jpeg, draw_click_layer(self._size, scaled_marks) if marks else self._empty_layer)
        for (pipe, thread), image in zip(self._pipes, images, strict=True):
            thread.submit(pipe.write, image)
            thread.submit(pipe.flush)

    async def finish(self) -> None:
        for pipe, thread in self._pipes:
            thread.submit(pipe.close)
        assert self._process.stderr
        stderr = (await asyncio.to_thread(self._process.stderr.read)).decode(errors="replace").strip()
        if self._process.wait():
            raise Failure("io", f"ffmpeg failed: {stderr[-300:]}", "Check that the disk has room.")
        # Remux to a plain MP4, since not every player can seek in a fragmented one.
        remuxed = self._path.with_name(f".{os.getpid()}.part")
        with suppress(OSError, Failure, subprocess.CalledProcessError):
            write_private(remuxed, b"")
            copy = ("-i", f"file:{self._path}", "-c", "copy", "-movflags", "faststart", "-f", "mp4")
            subprocess.run(
                [self._ffmpeg, "-v", "error", "-nostdin", "-y", *copy, f"file:{remuxed}"], check=True
            )
            os.replace(remuxed, self._path)
        remuxed.unlink(missing_ok=True)


def draw_click_layer(size: tuple[int, int], marks: Sequence[ClickMark]) -> bytes:
    """A transparent PNG with a dot and a spreading ring for each mark."""
    width, height = size
    # Each row starts with its filter's number.
    pixels = bytearray((width + 1) * height)
    for x_fraction, y_fraction, age in marks:
        x, y, radius = round(x_fraction * width), round(y_fraction * height), 12 + round(14 * age)
        for row in range(max(0, y - radius - 4), min(height, y + radius + 5)):
            for column in range(max(0, x - radius - 4), min(width, x + radius + 5)):
                distance = math.hypot(column - x, row - y)
                if (off := min(abs(distance - radius), abs(distance - 2))) <= 3.5:
                    pixels[row * (width + 1) + 1 + column] = 1 if off <= 2 else 2
    chunks = (
        b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 3, 0, 0, 0),
        b"PLTE" + _PALETTE,
        b"tRNS\0",
        b"IDAT" + zlib.compress(pixels, 1),
        b"IEND",
    )
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks
    )
