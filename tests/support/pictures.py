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
    # For each channel a byte a pixel, 1 where it is close, so that one AND does for a loop over the pixels.
    red, green, blue = (
        int.from_bytes(frame[at::3].translate(bytes(abs(value - wanted) <= within for value in range(256))))
        for at, wanted in enumerate(colour)
    )
    return (red & green & blue).bit_count()
