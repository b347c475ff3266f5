"""Commands, written briefly. A target is CSS, or `role:Name`; `role: name` if the name is in lower case."""

import re
from pathlib import Path
from typing import Any

Step = dict[str, Any]


def target(text: str) -> Step:
    named = re.fullmatch(r"([a-zA-Z]+):([^a-z].*| .+)", text)
    return {"role": named[1], "name": named[2].strip()} if named else {"selector": text}


def command(name: str, on: str | None = None, **keys: Any) -> Step:
    return {"cmd": name, **(target(on) if on else {}), **keys}


def click(on: str, **keys: Any) -> Step:
    return command("click", on, **keys)


def dblclick(on: str) -> Step:
    return command("dblclick", on)


def check(on: str) -> Step:
    return command("check", on)


def uncheck(on: str) -> Step:
    return command("uncheck", on)


def fill(on: str, value: str) -> Step:
    return command("fill", on, value=value)


def select(on: str, value: str | list[str]) -> Step:
    return command("select", on, value=value)


def press(key: str, on: str | None = None) -> Step:
    return command("press", on, key=key)


def keys(text: str, on: str | None = None) -> Step:
    return command("type", on, text=text)


def upload(on: str, file: Path) -> Step:
    return command("upload", on, files=[str(file)])


def script(expression: str) -> Step:
    return command("eval", expression=expression)


def until(expression: str) -> Step:
    return command("wait", js=expression, timeout=60)


def appears(selector: str) -> Step:
    return {"cmd": "wait", "selector": selector, "timeout": 30}


def retype(on: str, text: str, then: str | None = "Tab") -> list[Step]:
    """How a person replaces the text of a field."""
    return [click(on), press("ControlOrMeta+a"), keys(text), *([press(then)] if then else [])]
