import pytest

from chrome_agent.verdict.color_tone import color_tone
from chrome_agent.verdict.word_tone import name_words, named_tones, text_tone


@pytest.mark.parametrize(
    ("css", "background", "tone"),
    [
        ("d32f2f", False, "error"), ("ffb4ab", False, "error"), ("d03050", False, "error"), ("fff2f0", True, "error"),
        ("160b0b", True, "error"), ("ed6c02", False, "warning"), ("fff3cd", True, "warning"), ("ffffcc", True, "warning"), ("2e7d32", False, "success"),
        ("d1e7dd", True, "success"), ("0288d1", False, "info"), ("e6f4ff", True, "info"), ("1e293b", True, None),
        ("fff2f0", False, None), ("64748b", False, None), ("323232", True, None), ("9c27b0", False, None),
    ],
)  # fmt: skip
def test_colours(css, background, tone):
    assert color_tone(tuple(bytes.fromhex(css)), background=background) == tone


@pytest.mark.parametrize(
    ("names", "tones"),
    [
        ("div MuiAlert-colorError", {"error"}),
        ("toast text-bg-success", {"success"}),
        ("p invalid-feedback", {"error"}),
        ("li data-[type=error]:bg-red aria-invalid:ring", set()),
        ("div no-errors terrorist", set()),
    ],
)
def test_names(names, tones):
    assert named_tones(name_words(names)) == tones


@pytest.mark.parametrize(
    ("text", "tone"),
    [
        ("Sorry, upload failed.", "error"), ("We couldn’t save that", "error"), ("Speichern fehlgeschlagen", "error"),
        ("保存失败", "error"), ("Saved successfully", "success"), ("Imported with no errors, done", "success"),
        ("Nothing was saved", None), ("This cannot be undone", None), ("Two teas", None),
    ],
)  # fmt: skip
def test_words(text, tone):
    assert text_tone(text) == tone
