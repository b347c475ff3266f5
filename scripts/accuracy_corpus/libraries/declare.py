"""Cases whose oracle is a key of the page's `model`."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from ..case import Case, Suite
from ..steps import Step, click, command, fill, retype, select, until
from .server import serve_page


def library(name: str, *cases: Case) -> Suite:
    """Its page is the file of that name in pages/."""
    return Suite(name, partial(serve_page, name), lambda _: cases)


def sets(
    name: str, action: Step, *, setup: Sequence[Step] = (), by_hand: Sequence[Step] = (), **wanted: object
) -> Case:
    ((key, value),) = wanted.items()
    return Case(
        name,
        action,
        lambda pipe: pipe.evaluate(f"model.{key}") == value,
        path="",
        setup=setup,
        by_hand=by_hand,
    )


def fills(name: str, on: str, text: str, /, **wanted: object) -> Case:
    """A field that a person types over and leaves."""
    return sets(name, fill(on, text), setup=(), by_hand=retype(on, text), **wanted)


def selects(name: str, on: str, label: str, **wanted: object) -> Case:
    """A list that a person opens, to click an option."""
    return sets(name, select(on, label), setup=(), by_hand=[click(on), click(f"option:{label}")], **wanted)


def refused(case: Case) -> Case:
    """The state that the case names is the page's refusal, its question, or what it kept instead."""
    return replace(case, refused=True)


def in_dark(case: Case) -> Case:
    return replace(case, name=f"{case.name}-dark", path="?dark")


def saves(name: str, on: str, *setup: Step) -> Case:
    return sets(name, click(on), setup=setup, saved=True)


def is_refused(name: str, on: str) -> Case:
    return refused(sets(name, click(on), refused=True))


def asks(name: str, on: str) -> Case:
    return refused(sets(name, click(on), asked=True))


def scroll_to(pane: str, pixels: int, text: str) -> list[Step]:
    """How a person brings a far row of a virtual list into view."""
    drawn = until(f"document.querySelector({pane!r}).textContent.includes({text!r})")
    return [command("scroll", pane, target="down", px=pixels), drawn]
