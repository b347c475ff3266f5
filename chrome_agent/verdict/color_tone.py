"""The tone that a colour suggests, in light and dark themes alike."""

import colorsys
import math
from collections.abc import Iterable, Sequence

from chrome_agent.verdict.evidence import Tone

# Red, green and blue, each from 0 to 255.
Rgb = Sequence[float]

# The spread between the strongest and the weakest channel. Ink needs more than a background, which is often a pale tint.
_MIN_INK_CHROMA = 36
_MIN_TINT_CHROMA = 8
# Greys with a cast of blue are the usual neutral of a theme, so blue must be vivid or pale to mean anything.
_MIN_BLUE_CHROMA = 70
_PALE = 235
_SAME_COLOR = 24
_HUES: tuple[tuple[float, float, Tone], ...] = (
    (0, 17, "error"),
    (17, 66, "warning"),
    (72, 172, "success"),
    (180, 245, "info"),
    (332, 361, "error"),
)


def color_tone(rgb: Rgb | None, *, background: bool = False) -> Tone | None:
    if rgb is None or (chroma := max(rgb) - min(rgb)) < (_MIN_TINT_CHROMA if background else _MIN_INK_CHROMA):
        return None
    hue = colorsys.rgb_to_hsv(*rgb)[0] * 360
    tone = next((tone for start, end, tone in _HUES if start <= hue < end), None)
    if (
        tone == "info"
        and chroma < _MIN_BLUE_CHROMA
        and not (background and max(rgb) >= _PALE and chroma >= 14)
    ):
        return None
    return tone


def is_among(rgb: Rgb, colors: Iterable[Rgb]) -> bool:
    return any(math.dist(rgb, other) < _SAME_COLOR for other in colors)
