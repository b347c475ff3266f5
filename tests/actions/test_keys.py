import random

import pytest

from chrome_agent.actions import keys
from chrome_agent.errors import Failure


@pytest.mark.parametrize(
    ("text", "modifiers", "key"),
    [
        ("enter", (), "Enter"),
        ("+", (), "+"),
        ("Ctrl++", ("Control",), "+"),
        ("Shift+1", ("Shift",), "!"),
        ("Control+A", ("Control",), "a"),
        ("Space", (), " "),
        ("é", (), "é"),
    ],
)
def test_chords(text, modifiers, key):
    chord = keys.parse_chord(text)
    assert (chord.modifiers, chord.key.key) == (modifiers, key)


def test_any_chord_reads_back_and_any_other_text_is_refused():
    dice = random.Random(7)
    for _ in range(2000):
        held = tuple(dice.sample(["Alt", "Control", "Meta"], dice.randrange(3)))
        name = dice.choice([name for name in keys.KEYS if not (len(name) == 1 and name.isupper())])
        assert keys.parse_chord("+".join([*held, name])) == (held, keys.KEYS[name])
        with pytest.raises(Failure):
            keys.parse_chord(
                "".join(dice.choices(["", "+", "Shift+", "xyz+"], k=2)) + dice.choice(["qq", "Shiftt"])
            )
