"""Pictures and videos as pixels, through ffmpeg."""

import subprocess


def frames(path, box, *, fps=None):
    """The RGB bytes of a part (x, y, width, height) of each frame."""
    x, y, width, height = box
    filters = f"{f'fps={fps},' if fps else ''}format=rgb24,crop={width}:{height}:{x}:{y}"
    command = ["ffmpeg", "-v", "error", "-i", path, "-vf", filters, "-f", "rawvideo", "-"]
    data = subprocess.run(command, capture_output=True, check=True).stdout
    size = width * height * 3
    return [data[at : at + size] for at in range(0, len(data), size)]


def count(frame, colour, within=50):
    """How many pixels are close to an RGB colour."""
    pixels = zip(frame[::3], frame[1::3], frame[2::3], strict=True)
    return sum(all(abs(a - b) <= within for a, b in zip(pixel, colour, strict=True)) for pixel in pixels)
