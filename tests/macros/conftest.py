import json
from pathlib import Path

import pytest


class Task:
    """A page at a fixed address whose HTML can be changed, and a macro of what was done on it."""

    def __init__(self, agent, site, folder):
        self._agent, self._site, self._address = agent, site, f"/{folder.name}"
        self.path = folder / "task.json"

    def serve(self, html):
        return self._site.origin + self._site.page(html, self._address)

    def open(self, html):
        self._agent.goto(url=self.serve(html))

    def record(self, **params):
        self._agent.macro(action="record", name=str(self.path), params=params)
        return self.steps

    @property
    def steps(self):
        return json.loads(Path(self.path).read_text())["steps"]

    def run(self, html=None, /, **keys):
        if html:
            self.serve(html)
        return self._agent.send("macro", action="run", name=str(self.path), **keys)

    def hurry(self, step=-1):
        """Shorten the wait of a step that is meant to stop the run."""
        macro = json.loads(self.path.read_text())
        macro["steps"][step]["do"]["timeout"] = 2
        self.path.write_text(json.dumps(macro))


@pytest.fixture
def task(agent, site, tmp_path):
    return Task(agent, site, tmp_path)
