import codecs
import random

import pytest

from chrome_agent.store import text

MARKS = {
    "utf-8": codecs.BOM_UTF8,
    "utf-16-le": codecs.BOM_UTF16_LE,
    "utf-16-be": codecs.BOM_UTF16_BE,
    "utf-32-le": codecs.BOM_UTF32_LE,
    "utf-32-be": codecs.BOM_UTF32_BE,
}
PIECES = ["a", "1", " ", "\r\n", '{"cmd":"text"}', "é", "Ā", "一", "日本語", "пароль", "🙂", "\ufeff"]


@pytest.mark.parametrize("encoding", MARKS)
def test_any_text_is_read_back_however_short(encoding):
    dice = random.Random(encoding)
    assert text.decode(b"") == text.decode(MARKS[encoding]) == ""
    for _ in range(1000):
        written = "".join(dice.choices(PIECES, k=dice.randrange(5)))
        assert text.decode(MARKS[encoding] + written.encode(encoding)) == written
        # Without a mark, the zero bytes of a first Latin character show the encoding.
        written = dice.choice("a{#\né" if encoding != "utf-8" else "a{é日🙂") + written
        assert text.decode(written.encode(encoding)) == written


@pytest.mark.parametrize(
    "data",
    [
        "café".encode("cp1252"),
        "cafés".encode("cp1252"),
        "пароль".encode("cp1251"),
        "日本語".encode("shift_jis"),
        "cut short".encode("utf-16")[:-1],
    ],
)
def test_other_bytes_are_refused_and_not_guessed_at(data):
    with pytest.raises(UnicodeDecodeError):
        text.decode(data)
    assert "\ufffd" in text.decode(data, "replace")
