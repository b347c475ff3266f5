"""What a command line means."""

import shlex

import pytest

from chrome_agent.commands.base.settings import Settings
from chrome_agent.engine.decode import fields_by_key
from chrome_agent.errors import Failure
from chrome_agent.frontends import arguments, help, main


@pytest.mark.parametrize(
    ("line", "name", "values"),
    [
        ("cdp events poll", "cdp_events", {"action": "poll"}),
        (
            "--json --page a cdp --scope browser events poll",
            "cdp_events",
            {"action": "poll", "scope": "browser"},
        ),
        ("--page events cdp Page.reload", "cdp", {"method": "Page.reload"}),
        ("--browser list webmcp call add", "webmcp_call", {"name": "add"}),
        ("fill form --uid n1", "fill", {"value": "form", "uid": "n1"}),
        ("fill --uid n1 -- --help", "fill", {"value": "--help", "uid": "n1"}),
        ("assert state --selected --uid n1", "assert", {"what": "state", "selected": True, "uid": "n1"}),
        ("assert state --selected Peru", "assert", {"what": "state", "selected": "Peru"}),
        ("route answer --body a=b", "route", {"action": "answer", "body": "a=b"}),
        (
            "webmcp call add --args a=1 --args b=2",
            "webmcp_call",
            {"name": "add", "args": {"a": "1", "b": "2"}},
        ),
    ],
)
def test_a_value_is_not_taken_for_something_else(line, name, values):
    command, rest = arguments.resolve_command(*arguments.split_command_name(shlex.split(line)))
    parsed = arguments.parse_arguments(rest, name, arguments.command_fields(command), command.cli.positional)
    assert (command.name, parsed.values) == (name, values)


@pytest.mark.parametrize(
    ("line", "usages"),
    [
        ("--browser work help", []),
        ("help --page a fill", ["fill"]),
        ("--page call webmcp list --help", ["webmcp-list"]),
        ("help webmcp", ["webmcp-call", "webmcp-list"]),
        ("cdp events --help", ["cdp-events"]),
        ("crawl -h", ["crawl"]),
    ],
)
def test_help_is_for_the_verb_wherever_the_flags_are(line, usages):
    lines = help.help_text(*arguments.split_command_name(line.split())).splitlines()
    assert [each.split()[2] for each in lines if each.startswith("Usage:")] == usages


def test_the_thin_client_finds_the_verb_after_any_global_flag():
    for key, field in fields_by_key(Settings).items():
        for spelling in (arguments.flag_name(key), f"--{key}"):
            line = [spelling, *([] if arguments.is_switch(field) else ["value"]), "crawl", "urls.txt"]
            assert main.peek_command_and_browser(line)[0] == arguments.split_command_name(line)[0] == "crawl"


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("fill n3 hunter2", "goes in --uid"),
        ("screenshot hunter2", "--out FILE"),
        ("click n3 hunter2", "only UID"),
    ],
)
def test_a_word_too_many_is_not_repeated_and_is_shown_its_place(line, advice):
    command, rest = arguments.resolve_command(*arguments.split_command_name(line.split()))
    with pytest.raises(Failure) as refusal:
        arguments.parse_arguments(
            rest, command.name, arguments.command_fields(command), command.cli.positional
        )
    assert advice in refusal.value.hint and "hunter2" not in str(refusal.value.reply())
