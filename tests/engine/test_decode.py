"""Whatever is sent, decoding gives a request or a refusal that says why."""

import json
import random
import shlex

import pytest

from chrome_agent.commands.base import json_input
from chrome_agent.commands.base.declaration import commands
from chrome_agent.engine.decode import decode_request
from chrome_agent.errors import Failure
from chrome_agent.frontends import arguments
from chrome_agent.frontends.subcommand_registry import load_subcommand, subcommand_names
from tests.support.requests import random_request

SEEDS = [0, 1, *(pytest.param(n, marks=pytest.mark.slow) for n in range(2, 100))]


def outcome(work, *given):
    try:
        work(*given)
    except Failure as failure:
        assert (
            failure.code in ("bad_request", "too_large", "unsupported") and failure.error and failure.hint
        ), given
        return False
    return True


@pytest.mark.parametrize("seed", SEEDS)
def test_random_requests(seed):
    dice = random.Random(seed)
    assert {outcome(decode_request, random_request(dice)) for _ in range(4000)} == {True, False}


@pytest.mark.parametrize("seed", SEEDS)
def test_damaged_lines(seed):
    dice, outcomes = random.Random(seed), set()
    for _ in range(3000):
        line = bytearray(json.dumps(random_request(dice)).encode())
        for _ in range(dice.randrange(3)):
            at = dice.randrange(len(line))
            line[at : at + dice.randrange(2)] = dice.choice(
                [b"", b'"', b"\\", b"\\ud800", b"\xff", b"[" * 70, b",", b"\0"]
            )
        outcomes.add(
            outcome(lambda line: decode_request(json_input.parse(line, "The line", "Mend it.")), bytes(line))
        )
    assert outcomes == {True, False}


def read(words):
    command, rest = arguments.resolve_command(*arguments.split_command_name(words))
    return command, arguments.parse_arguments(
        rest, command.name, arguments.command_fields(command), command.cli.positional
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_random_command_lines(seed):
    dice, outcomes = random.Random(seed), set()
    for _ in range(2000):
        request = random_request(dice)
        words = [
            request.pop("cmd"),
            *(word for key, value in request.items() for word in (arguments.flag_name(key), str(value))),
        ]
        if dice.random() < 0.3:
            dice.shuffle(words)
        outcomes.add(outcome(read, words))
    assert outcomes == {True, False}


@pytest.mark.parametrize("name", commands())
def test_each_example_is_its_command(name):
    command, parsed = read(shlex.split(commands()[name].cli.example))
    assert command.name == name
    if not command.cli.adapt:
        decode_request({"cmd": name, **parsed.values})


@pytest.mark.parametrize("name", subcommand_names())
def test_each_verbs_example_parses(name):
    verb = load_subcommand(name)
    word, rest = arguments.split_command_name(shlex.split(verb.example.partition(" <")[0].partition(" >")[0]))
    assert word.replace("-", "_") == name
    arguments.parse_arguments(rest, name, arguments.struct_fields(verb.flags), verb.positional)


@pytest.mark.parametrize("name", ["emulate", "history", "network", "note"])
def test_a_command_with_an_action_that_changes_things_does_not_pass_for_one_that_only_looks(name):
    assert not commands()[name].is_read_only
