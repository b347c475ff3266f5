"""Naming the successor of a target that is gone, and writing it to the file."""

import json

import pytest

from chrome_agent.macros import successor
from chrome_agent.macros.format import Step
from chrome_agent.snapshot.node import SnapshotNode


def form(button, answer="Saved"):
    return f"<input aria-label=Title><p onclick='o.textContent = `{answer}`'>{button}</p><button>Save and add another</button><p id=o></p>"


@pytest.fixture
def saving(agent, task):
    task.open(form("<button id=save>Save</button>"))
    agent.click(name="Save")
    task.record()
    task.hurry()
    return task


def test_the_successor_is_named_and_only_a_repair_uses_it(agent, saving):
    stored = saving.path.read_bytes()
    reply = saving.run(form("<button>Submit</button>"))
    assert (reply["code"], reply["successor"]) == (
        "not_found",
        {"uid": agent.uid("button", "Submit"), "role": "button", "name": "Submit"},
    )
    assert "--repair" in reply["hint"] and 'button "Submit"' in reply["error"]
    assert (agent.js("o.textContent"), saving.path.read_bytes()) == ("", stored)

    assert saving.run(repair=True)["repaired"] == [1]
    assert saving.steps[1]["do"] == {"cmd": "click", "role": "button", "name": "Submit", "timeout": 2}
    assert saving.run()["ok"]


def test_a_repair_whose_guards_fail_is_not_written(saving):
    stored = saving.path.read_bytes()
    reply = saving.run(form("<button>Save draft</button>", "Kept as a draft"), repair=True)
    assert (reply["guard"], "repaired" in reply, saving.path.read_bytes()) == ("shows", False, stored)


def test_a_drastic_successor_is_named_and_not_tried(agent, saving):
    reply = saving.run(form("<button>Delete</button>"), repair=True)
    assert (reply["code"], reply["successor"]["name"], agent.js("o.textContent")) == (
        "not_found",
        "Delete",
        "",
    )


@pytest.mark.slow
def test_a_selector_is_repaired_from_what_it_found_when_recorded(agent, task):
    task.open(form("<button id=save>Save</button>"))
    agent.click(selector="#save")
    task.record()
    task.hurry()
    assert task.run(form("<button id=store>Save</button>"), repair=True)["repaired"] == [1]
    assert task.steps[1]["do"] == {"cmd": "click", "role": "button", "name": "Save", "timeout": 2}


def test_an_older_file_keeps_its_format_and_its_parameters(agent, task):
    rows = "".join(
        f"<li>{who} <button onclick='o.append(`{who}`)'>Edit row</button>" for who in ("Ada", "Grace")
    )
    click = {"cmd": "click", "role": "link", "name": "Edit", "inside": "{{who}}", "timeout": 2}
    opening = {"do": {"cmd": "goto", "url": task.serve(f"<ul>{rows}</ul><p id=o></p>")}}
    step = {"do": click, "expect": {"verdict": "changed"}}
    task.path.write_text(
        json.dumps({"version": 1, "name": "task", "params": {"who": {}}, "steps": [opening, step]})
    )
    assert task.run(repair=True, vars={"who": "Grace"})["repaired"] == [1]
    assert (agent.js("o.textContent"), json.loads(task.path.read_text())["version"]) == ("Grace", 1)
    assert task.steps[1] == step | {"do": click | {"role": "button", "name": "Edit row"}}


@pytest.mark.slow
def test_a_field_of_a_form_is_repaired(agent, task):
    task.open("<input aria-label=Name><input aria-label=Email>")
    agent.fill_form(pairs=[{"role": "textbox", "name": name, "value": "ada"} for name in ("Name", "Email")])
    task.record()
    task.hurry()
    assert task.run("<input aria-label=Name><input aria-label='Work email'>", repair=True)["repaired"] == [1]
    assert [each["name"] for each in task.steps[1]["do"]["pairs"]] == ["Name", "Work email"]


def tree(*children, role="RootWebArea", name=""):
    return SnapshotNode(f"n{id(children)}{name}", role, name, children=children)


def button(name):
    return tree(role="button", name=name)


def row(*children):
    return tree(*children, role="row")


@pytest.mark.parametrize(
    ("target", "root"),
    [
        ({"name": "Save"}, tree(button("Save draft"), button("Save final"))),
        ({"name": "Save"}, tree(button("Print"), tree(role="textbox", name="Save as"))),
        ({"name": "Order 1"}, tree(row(button("Order 12")))),
        ({"name": "Open", "inside": "Ada"}, tree(row(tree(role="cell", name="Bob"), button("Open it")))),
        ({"name": "{{tea}}"}, tree(button("{{tea}} of the month"))),
    ],
    ids=["a tie", "another kind", "another row", "a row that is gone", "a parameter"],
)
def test_no_successor_is_guessed(target, root):
    step = Step(do={"cmd": "click", "role": "button", **target})
    assert successor.find_successor(step, step, root, str) is None
