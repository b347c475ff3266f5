"""JupyterLab, with a Python kernel and terminals."""

import json
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from ..case import Case, Oracle, Site, Suite, in_page
from ..install import python_packages
from ..steps import Step, appears, click, command, dblclick, fill, keys, press, retype, script, until, upload
from .process import HOST, environment, free_port, scratch_folder, server

CELLS = ["6 * 7", "1 / 0", "import time; time.sleep(2); raise ValueError('late')", ""]
NOTEBOOK = {
    "nbformat": 4,
    "nbformat_minor": 4,
    "metadata": {"kernelspec": {"name": "python3", "display_name": "Python 3"}},
    "cells": [
        {"cell_type": "code", "source": source, "metadata": {}, "outputs": [], "execution_count": None}
        for source in CELLS
    ],
}
FILES = {"work.ipynb": json.dumps(NOTEBOOK), "notes.txt": "first draft\n", "data.csv": "a,b\n1,2\n"}
CURRENT = "jupyterapp.shell.currentWidget"
ASKS = in_page("document.querySelector('.jp-Dialog')")

# Loading JupyterLab takes seconds, so it is loaded once and tidied before each case.
TIDY = [
    press("Escape"),
    script("""(async () => {
        document.querySelector(".jp-Dialog .jp-Dialog-button")?.click();
        for (const widget of [...jupyterapp.shell.widgets("main")]) {
            widget.context?.dispose();
            widget.dispose();
        }
        await jupyterapp.commands.execute("filebrowser:refresh");
    })()"""),
    until("!document.querySelector('.jp-Dialog')"),
]
KERNEL_IDLE = until(f"{CURRENT}?.sessionContext?.kernelDisplayStatus === 'idle'")


@contextmanager
def serve() -> Iterator[Site]:
    python = python_packages("jupyterlab", "jupyterlab==4.*")
    with scratch_folder() as folder:
        files = folder / "files"
        files.mkdir()

        def reset() -> None:
            for path in files.iterdir():
                shutil.rmtree(path) if path.is_dir() else path.unlink()
            for name, text in FILES.items():
                (files / name).write_text(text)

        reset()
        # Otherwise it offers to fetch news from the internet.
        settings = folder / ".jupyter/lab/user-settings/@jupyterlab/apputils-extension"
        settings.mkdir(parents=True)
        (settings / "notification.jupyterlab-settings").write_text('{"fetchNews": "false"}')
        port, token = free_port(), secrets.token_hex(16)
        flags = [
            *("--no-browser", "--allow-root", "--expose-app-in-browser", f"--ip={HOST}", f"--port={port}"),
            f"--ServerApp.root_dir={files}",
            "--LabApp.extension_manager=readonly",
            "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        ]
        env = environment(HOME=folder, JUPYTER_TOKEN=token, SHELL="/bin/sh")
        with server([python, "-m", "jupyterlab", *flags], port, folder, env) as origin:
            opening = [
                command("goto", url=f"{origin}/lab?token={token}", timeout=90),
                until(
                    "document.querySelector('.jp-Launcher') && !document.querySelector('#jupyterlab-splash')"
                ),
            ]
            yield Site(f"{origin}/lab", files, password=token, opening=opening, reset=reset)


def cases(site: Site) -> Iterator[Case]:
    yield from _files(site)
    yield from _notebooks(site)
    yield from _terminal(site)


def _execute(name: str, **arguments: object) -> Step:
    return script(f"jupyterapp.commands.execute('{name}', {json.dumps(arguments)}).then(() => null)")


def _file_has(site: Site, name: str, text: str = "") -> Oracle:
    return lambda _: (site.folder / name).exists() and text in (site.folder / name).read_text()


def _files(site: Site) -> Iterator[Case]:
    def row(name: str) -> str:
        return f".jp-DirListing-item[title^='Name: {name}']"

    for name in ("report.txt", "notes.txt"):
        (site.folder.parent / name).write_text("uploaded\n")
    chooser = "button:Upload Files"
    new, existing = (upload(chooser, site.folder.parent / name) for name in ("report.txt", "notes.txt"))
    yield Case("upload", new, _file_has(site, "report.txt"), setup=TIDY)
    yield Case("upload-existing", existing, ASKS, refused=True, setup=TIDY)
    yield Case(
        "overwrite",
        click(".jp-Dialog .jp-mod-accept"),
        _file_has(site, "notes.txt", "uploaded"),
        setup=[*TIDY, existing, appears(".jp-Dialog")],
    )
    yield Case(
        "select-row",
        click(row("data.csv")),
        in_page(f'document.querySelector("{row("data.csv")}.jp-mod-selected")'),
        setup=[*TIDY, click(row("work.ipynb"))],
    )
    yield Case(
        "open-file",
        dblclick(row("notes.txt")),
        in_page(f"{CURRENT}?.context?.path === 'notes.txt'"),
        setup=TIDY,
    )
    renaming = [
        *TIDY,
        click(row("work.ipynb")),
        click(row("data.csv")),
        press("F2"),
        press("ControlOrMeta+a"),
    ]
    yield Case("rename", press("Enter"), _file_has(site, "sales.csv"), setup=[*renaming, keys("sales.csv")])
    yield Case("rename-invalid", press("Enter"), ASKS, refused=True, setup=[*renaming, keys("a:b.csv")])
    yield Case("open-menu", click("menuitem:File"), in_page("document.querySelector('.lm-Menu')"), setup=TIDY)
    yield Case(
        "open-dialog",
        click(".lm-Menu [data-command='help:about']"),
        ASKS,
        setup=[*TIDY, click("menuitem:Help")],
    )


def _notebooks(site: Site) -> Iterator[Case]:
    def at_cell(index: int) -> list[Step]:
        activate = script(f"{CURRENT}.content.activeCellIndex = {index}; {CURRENT}.content.activate()")
        # A cell gets its editor only some frames after it is shown.
        return [*TIDY, _execute("docmanager:open", path="work.ipynb"), KERNEL_IDLE, activate, appears(editor)]

    def gives(index: int, kind: str) -> Oracle:
        return in_page(f"{CURRENT}.model.cells.get({index}).outputs.get(0)?.type === '{kind}'")

    run, save = press("Shift+Enter"), press("ControlOrMeta+s")
    editor, code = ".jp-Cell.jp-mod-active .cm-content", "for n in (1, 2):\n    print(n)\ndone = True"
    yield Case("run-cell", run, gives(0, "execute_result"), setup=at_cell(0))
    yield Case("run-cell-raises", run, gives(1, "error"), refused=True, setup=at_cell(1))
    yield Case("run-cell-raises-later", run, gives(2, "error"), refused=True, slow=True, setup=at_cell(2))
    yield Case(
        "fill-cell",
        fill(editor, code),
        in_page(f"{CURRENT}.model.cells.get(3).sharedModel.source === {json.dumps(code)}"),
        setup=at_cell(3),
        by_hand=[
            click(editor),
            keys("for n in (1, 2):\nprint(n)\n"),
            press("Backspace"),
            keys("done = True"),
        ],
    )
    yield Case(
        "save",
        save,
        _file_has(site, "work.ipynb", "answer"),
        setup=[*at_cell(3), *retype(editor, "answer", None)],
    )
    yield Case(
        "save-untitled",
        save,
        ASKS,
        refused=True,
        setup=[*TIDY, _execute("notebook:create-new", kernelName="python3"), KERNEL_IDLE],
    )


def _terminal(site: Site) -> Iterator[Case]:
    field, line = ".xterm-helper-textarea", "echo ran > ~/files/log.txt"
    prompt = until(f"{CURRENT}?.content?._term?.buffer.active.cursorX > 0")
    yield Case(
        "terminal",
        keys(line + "\n", field),
        _file_has(site, "log.txt", "ran"),
        setup=[*TIDY, _execute("terminal:create-new"), prompt],
        by_hand=[click(".xterm-screen"), keys(line), press("Enter")],
    )


SUITE = Suite("jupyterlab", serve, cases)
