"""Random requests, near enough to real ones to get past the first checks."""

from chrome_agent.commands.base.declaration import commands
from chrome_agent.commands.base.settings import Envelope
from chrome_agent.engine.decode import fields_by_key, literal_choices

ATOMS = [
    None,
    True,
    False,
    0,
    1,
    -1,
    2.5,
    2**63,
    1e308,
    "",
    " ",
    "n1",
    "f2n3",
    "#a",
    "a[",
    "(",
    "\0",
    "é🙂",
    "../x",
    "x" * 300,
    "Enter",
    "a: b",
    "down",
    "http://[",
    "{{a}}",
]


def random_value(dice, depth=0):
    roll = dice.random()
    if roll < 0.75 or depth > 2:
        return dice.choice(ATOMS)
    if roll < 0.9:
        return [random_value(dice, depth + 1) for _ in range(dice.randrange(3))]
    return {
        dice.choice(["uid", "selector", "value", "cmd", "type", ""]): random_value(dice, depth + 1)
        for _ in range(dice.randrange(3))
    }


def random_request(dice):
    command = dice.choice(list(commands().values()))
    own = fields_by_key(command.request)
    keys = {
        key: field
        for key, field in own.items()
        if dice.random() < (0.95 if field.required else 1.5 / len(own))
    }
    keys |= {key: field for key, field in fields_by_key(Envelope).items() if dice.random() < 0.03}
    return {"cmd": command.name} | {
        key: dice.choice([*literal_choices(field.type), random_value(dice)]) for key, field in keys.items()
    }
