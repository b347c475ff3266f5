"""Text as people's editors and shells save it: UTF-8, UTF-16 or UTF-32, with or without a byte-order mark."""

# `json.loads` reads bytes with this function. It looks at the first four only, so it suits streams too, and unlike a
# statistical detector it never takes a short file for another script or guesses at a legacy code page.
from json import detect_encoding

__all__ = ["decode", "detect_encoding"]


def decode(data: bytes, errors: str = "strict") -> str:
    """The text without its byte-order mark. Raises UnicodeDecodeError for bytes in any other encoding."""
    return data.decode(detect_encoding(data), errors)
