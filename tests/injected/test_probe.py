"""The typed facade names only what the page scripts have."""

import inspect
import re
import typing
from pathlib import Path

import pytest

from chrome_agent.injected import scripts
from chrome_agent.injected.element_probe import ElementProbe
from chrome_agent.injected.probe import DocumentProbe, field_query

SOURCES = Path(scripts.__file__).parent / "src"
API = set(re.findall(r"^api\.(\w+) = ", scripts.bundles().probe, re.MULTILINE))
METHODS = [
    method
    for kind in (DocumentProbe, ElementProbe)
    for name, method in vars(kind).items()
    if not name.startswith("_")
]
ELEMENT = object()


def sent_by(method):
    """The name and arguments of the one call that a method makes."""
    calls, future = [], object()

    def call(name, *args, nodes=()):
        calls.append((name, args))
        return future

    on_document = method in vars(DocumentProbe).values()
    probe = DocumentProbe(call, call) if on_document else ElementProbe(ELEMENT, call, call)
    _, *parameters = inspect.signature(method).parameters
    assert method(probe, **dict.fromkeys(parameters, ())) is future
    (sent,) = calls
    return sent


def steps_of(script):
    """The keys of the script's `steps` object, if it has one."""
    text = (SOURCES / f"{script}.js").read_text(encoding="utf-8")
    table = text.partition("const steps = {\n")[2].partition("\n  };")[0]
    return set(re.findall(r"^    (?:async )?(\w+)[(:,]", table, re.MULTILINE))


@pytest.mark.parametrize("method", METHODS, ids=lambda method: method.__qualname__)
def test_a_method_calls_something_that_exists(method):
    name, args = sent_by(method)
    if "/" not in name:
        assert name in API
    elif steps := steps_of(name):
        assert next(arg for arg in args if arg is not ELEMENT) in steps


def test_the_field_query_is_the_call_that_field_makes():
    name, (_, value) = sent_by(ElementProbe.field)
    assert field_query(value) == (name, value)


def test_every_script_has_a_typed_name_and_every_typed_name_a_script():
    called = {name for name, _ in map(sent_by, METHODS) if "/" in name}
    files = {path.relative_to(SOURCES).with_suffix("").as_posix() for path in SOURCES.rglob("*.js")}
    unbundled = {name for name in files if name.split("/")[0] not in ("probe", "tracker", "cause")}
    assert called | set(typing.get_args(scripts.ScriptName)) == unbundled


def test_every_step_of_a_script_has_a_method():
    calls = [(name, args) for name, args in map(sent_by, METHODS) if "/" in name and steps_of(name)]
    reached = {(name, arg) for name, args in calls for arg in args if isinstance(arg, str)}
    assert reached
    assert reached == {(name, step) for name, _ in calls for step in steps_of(name)}
