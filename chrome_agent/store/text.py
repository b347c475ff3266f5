"""Text as people's editors and shells save it."""

import codecs


def sniff(head: bytes) -> str:
    """The codec for a stream that starts with `head`. Decoding with it drops a byte-order mark."""
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    if len(head) >= 2 and (head[0] == 0) != (head[1] == 0):
        return "utf-16-be" if head[0] == 0 else "utf-16-le"
    return "utf-8-sig"


def decode(data: bytes) -> str:
    """Raises UnicodeDecodeError rather than guess at a legacy code page."""
    return data.decode(sniff(data[:4]))
