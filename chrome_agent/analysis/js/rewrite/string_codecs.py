"""The two encodings that javascript-obfuscator gives the strings of its array."""

import base64
from functools import lru_cache

from chrome_agent.analysis.js.literals import code_units

BASE64_ALPHABET = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+/="


@lru_cache(1 << 16)
def decode_entry(entry: str, key: str | None) -> str | None:
    """Base64 with the cases swapped, then RC4 if there is a key. None where the script's decoder would throw."""
    try:
        text = code_units(
            base64.b64decode(entry.swapcase() + "=" * (-len(entry) % 4), validate=True).decode()
        )
    except ValueError:
        return None
    return text if key is None else _rc4(text, key) if key else None


def _rc4(text: str, key: str) -> str:
    box, j = list(range(256)), 0
    for i in range(256):
        j = (j + box[i] + ord(key[i % len(key)])) % 256
        box[i], box[j] = box[j], box[i]
    output, j = [], 0
    for position, character in enumerate(text, 1):
        i = position % 256
        j = (j + box[i]) % 256
        box[i], box[j] = box[j], box[i]
        output.append(chr(ord(character) ^ box[(box[i] + box[j]) % 256]))
    return "".join(output)
