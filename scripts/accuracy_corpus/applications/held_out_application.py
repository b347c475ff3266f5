"""Held out: do not read this, or tune anything to it, before the score at first sight is taken."""

import json
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ..case import Case, Site, Suite, in_page
from ..install import npm_packages
from ..steps import appears, click, dblclick, fill, keys, press, retype, select, until
from .process import HOST, environment, free_port, scratch_folder, server

FLOWS = [
    {"id": "main", "type": "tab", "label": "Orders"},
    {"id": "spare", "type": "tab", "label": "Returns"},
    {"id": "start", "type": "inject", "z": "main", "name": "Start", "x": 140, "y": 80, "wires": [["total"]]}
    | {"props": [], "repeat": "", "crontab": ""},
    {"id": "total", "type": "function", "z": "main", "name": "Total", "x": 320, "y": 80, "wires": [[]]}
    | {"func": "flow.set('ran', true);", "outputs": 1},
    {"id": "pause", "type": "delay", "z": "main", "name": "Pause", "x": 320, "y": 160, "wires": [[]]}
    | {"pauseType": "delay", "timeout": "5", "timeoutUnits": "seconds", "outputs": 1, "rate": "1"}
    | {
        "nbRateUnits": "1",
        "rateUnits": "second",
        "randomFirst": "1",
        "randomLast": "5",
        "randomUnits": "seconds",
    },
]
# Each of these would reach the internet, or cover the editor at first sight.
SETTINGS = {
    "uiHost": HOST,
    "telemetry": {"enabled": False, "updateNotification": False},
    "externalModules": {"palette": {"allowInstall": False}},
    "editorTheme": {"tours": False, "palette": {"catalogues": []}},
}


def _call(url: str, body: object = None, method: str | None = None) -> Any:
    data = None if body is None else json.dumps(body).encode()
    request = urllib.request.Request(url, data, {"Content-Type": "application/json"}, method=method)
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
        return json.loads(response.read() or "null")


@contextmanager
def serve() -> Iterator[Site]:
    modules = npm_packages("held-out", {"node-red": "^4"})
    with scratch_folder() as folder:
        port = free_port()
        (folder / "settings.js").write_text(f"module.exports = {json.dumps(SETTINGS)};")
        command = [
            "node",
            f"{modules}/node-red/red.js",
            "--userDir",
            str(folder),
            "--port",
            str(port),
            "flows.json",
        ]
        with server(command, port, folder, environment(HOME=folder)) as origin:

            def reset() -> None:
                _call(f"{origin}/flows", FLOWS)
                _call(f"{origin}/context/flow/main/ran", method="DELETE")

            yield Site(origin, folder, reset=reset)


def cases(site: Site) -> Iterator[Case]:
    ready = [appears("g#total"), until("!document.querySelector('#red-ui-loading-progress').offsetParent")]
    name, done, deploy = "#node-input-name", click("#node-dialog-ok"), click("#red-ui-header-button-deploy")
    edit = [*ready, dblclick("g#pause"), appears(name)]
    renamed = [*edit, *retype(name, "Hold")]
    closed = until("!document.querySelector('.red-ui-tray')")
    invalid = [*edit, *retype("#node-input-timeout", "soon"), done, closed]
    code = "msg.total = 1;"

    def case(title: str, action: dict[str, Any], oracle: Any, **rest: Any) -> Case:
        return Case(title, action, in_page(oracle) if isinstance(oracle, str) else oracle, path="/", **rest)

    yield case("tab", click("#red-ui-tab-spare a"), "RED.workspaces.active() === 'spare'", setup=ready)
    yield case("select-node", click("g#total"), "RED.view.selection().nodes?.length", setup=ready)
    yield case("open-editor", dblclick("g#pause"), "document.querySelector('.red-ui-tray')", setup=ready)
    yield case("rename", done, "RED.nodes.node('pause').name === 'Hold'", setup=renamed)
    yield case(
        "select",
        select("#node-input-timeoutUnits", "Minutes"),
        "document.querySelector('#node-input-timeoutUnits').value === 'minutes'",
        setup=edit,
    )
    yield case(
        "invalid-field",
        fill("#node-input-timeout", "soon"),
        "document.querySelector('#node-input-timeout.input-error')",
        refused=True,
        setup=edit,
        by_hand=retype("#node-input-timeout", "soon"),
    )
    yield case(
        "code",
        fill("#node-input-func-editor textarea", code),
        f"monaco.editor.getModels().some((model) => model.getValue() === {code!r})",
        setup=[*ready, dblclick("g#total"), appears("#node-input-func-editor .view-line")],
        by_hand=[click("#node-input-func-editor .view-lines"), press("ControlOrMeta+a"), keys(code)],
    )
    yield case(
        "deploy",
        deploy,
        lambda _: any(node.get("name") == "Hold" for node in _call(f"{site.url}/flows")),
        setup=[*renamed, done, closed],
    )
    yield case(
        "deploy-invalid",
        deploy,
        "document.querySelector('.red-ui-notification button')",
        refused=True,
        setup=invalid,
    )
    yield case(
        "inject",
        click("g#start .red-ui-flow-node-button-button"),
        lambda _: _call(f"{site.url}/context/flow/main/ran")["msg"] == "true",
        setup=ready,
    )


SUITE = Suite("held-out-application", serve, cases)
