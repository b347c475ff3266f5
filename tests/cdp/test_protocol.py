"""Every CDP method, parameter and event in the source is one that this Chromium defines."""

import ast
import json
import re
import urllib.request
from contextlib import ExitStack
from pathlib import Path

import chrome_agent
from tests.support.browsers import users_chrome


def definitions(agent):
    agent.tabs()
    endpoint = json.loads((agent.home.path / "profiles/default/browser.json").read_text())["endpoint"]
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with ExitStack() as running:
        if not endpoint.startswith("ws://"):
            # The definitions are served only on a debugging port.
            _, endpoint = running.enter_context(users_chrome(agent.home.path / "with-port"))
        domains = json.load(direct.open(f"http://{endpoint.split('/')[2]}/json/protocol"))["domains"]
    members = {
        f"{domain['domain']}.{member['name']}": {each["name"]: each for each in member.get("parameters", ())}
        for domain in domains
        for member in (*domain.get("commands", ()), *domain.get("events", ()))
    }
    return {domain["domain"] for domain in domains}, members


def problems(source, domains, members):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            name = re.fullmatch(r"([A-Z]\w+)\.[a-z]\w+", node.value)
            if name and name[1] in domains and node.value not in members:
                yield f"{node.value} does not exist"
        sends = isinstance(node, ast.Call) and getattr(node.func, "attr", getattr(node.func, "id", "")) in (
            "send",
            "send_raw",
        )
        if sends and node.args and isinstance(node.args[0], ast.Constant) and node.args[0].value in members:
            method, given = node.args[0].value, {each.arg: each.value for each in node.keywords}
            for key, value in given.items():
                known = members[method].get(key)
                if key and not known:
                    yield f"{method} has no {key}"
                elif (
                    key
                    and isinstance(value, ast.Constant)
                    and value.value not in known.get("enum", [value.value])
                ):
                    yield f"{method}'s {key} cannot be {value.value}"
            for key, known in members[method].items():
                if not known.get("optional") and key not in given and None not in given:
                    yield f"{method} needs {key}"


def test_the_source_speaks_this_protocol(agent):
    domains, members = definitions(agent)
    assert len(list(problems("s.send('Page.navigate', uri=1); s.on('Page.loaded')", domains, members))) == 3
    package = Path(chrome_agent.__file__).parent
    found = [
        f"{path.name}: {each}"
        for path in package.rglob("*.py")
        for each in problems(path.read_text(encoding="utf-8"), domains, members)
    ]
    assert not found
