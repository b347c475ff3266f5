"""Flows in JupyterLab. Data and changes are files in the folder that it serves."""

import json
from random import Random

from ..accuracy_corpus.applications import jupyterlab
from ..accuracy_corpus.case import Site
from ..accuracy_corpus.steps import Step, click, command, keys, press, until
from .flow import Application, Flow, Trial

BOOKING = """\
import datetime, pathlib, uuid
seats = int(pathlib.Path("seats.txt").read_text())
if seats:
    pathlib.Path("booked.txt").touch()
    print(f"Seat booked at {datetime.datetime.now():%d %b %Y, %H:%M:%S}, reference {uuid.uuid4()}")
else:
    print("You are on the waiting list")"""
READY = until("document.querySelector('.jp-Launcher') && !document.querySelector('#jupyterlab-splash')")


def row(file: str) -> str:
    return f".jp-DirListing-item[title^='Name: {file}']"


def flows(_: Site) -> list[Flow]:
    def run_cell(name: str) -> list[Step]:
        opening = command("dblclick", row(f"{name}.ipynb"))
        return [READY, opening, jupyterlab.KERNEL_IDLE, click(".jp-Cell .cm-content"), press("Control+Enter")]

    def rename(name: str) -> list[Step]:
        return [READY, click(row("notes.txt")), press("F2"), keys(name), press("Enter")]

    # `reset` starts from an empty workspace, in place of the tabs that the last trial left open.
    return [
        Flow("run-cell", "?reset", run_cell, {"no-seats": 5, "cell-raises": 5}),
        Flow("rename-file", "?reset", rename, {"name-taken": 5, "name-is-a-folder": 5}),
    ]


def prepare(site: Site, trial: Trial) -> None:
    site.reset()
    random = Random(trial.seed)
    for _ in range(random.randrange(6)):
        (site.folder / f"log-{random.getrandbits(24):x}.txt").touch()
    seats = {"no-seats": "0", "cell-raises": "many"}.get(trial.change, str(random.randrange(1, 90)))
    (site.folder / "seats.txt").write_text(seats)
    if trial.flow == "run-cell":
        notebook = jupyterlab.NOTEBOOK | {"cells": [jupyterlab.NOTEBOOK["cells"][0] | {"source": BOOKING}]}
        (site.folder / f"{trial.subject}.ipynb").write_text(json.dumps(notebook))
    if trial.change == "name-taken":
        (site.folder / f"{trial.subject}.txt").touch()
    if trial.change == "name-is-a-folder":
        (site.folder / f"{trial.subject}.txt").mkdir()


def is_done(site: Site, trial: Trial) -> bool:
    if trial.flow == "run-cell":
        return (site.folder / "booked.txt").exists()
    renamed = site.folder / f"{trial.subject}.txt"
    return renamed.is_file() and "first draft" in renamed.read_text()


JUPYTERLAB = Application("jupyterlab", jupyterlab.serve, flows, prepare, is_done)
