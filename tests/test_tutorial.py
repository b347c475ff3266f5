"""The tutorial, typed in order against the demo shop: each command prints what the page shows under it."""

import os
import re
import subprocess
from contextlib import ExitStack
from pathlib import Path
from xml.etree import ElementTree

from tests.support.agent import EXECUTABLE

ROOT = Path(__file__).parent.parent
TUTORIAL = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8")
UID = re.compile(r"\bn\d+\b")
SHOP = re.compile(r"python -m scripts\.shop\.server (\d+)(.*) &")


def steps():
    """Each command of the console blocks, and the lines shown under it."""
    for block in re.findall(r"```console\n(.*?)```", TUTORIAL, re.S):
        for step in re.split(r"^\$ ", block, flags=re.M)[1:]:
            command, *shown = step.splitlines()
            yield command, shown


class Reader:
    """Follows the tutorial in one folder, with free ports and real uids in place of the printed ones."""

    def __init__(self, folder, env, cleanup):
        self.options = {"cwd": folder, "env": env, "encoding": "utf-8", "stdin": subprocess.DEVNULL}
        self.cleanup = cleanup
        self.origins, self.uids = {}, {}
        self.status = 0

    def type(self, command):
        if command == "echo $?":
            status, self.status = self.status, 0
            return str(status)
        if shop := SHOP.fullmatch(command):
            return self._serve(port=shop[1], breakage=shop[2])
        command = UID.sub(lambda uid: self.uids[uid[0]], self._with_origins(command))
        done = subprocess.run(
            ["bash", "-c", command], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **self.options
        )
        self.status = done.returncode
        return done.stdout

    def missing(self, shown, output):
        """The first shown line that the output lacks, taking both in order. `…` stands for any text."""
        lines = iter(output.splitlines())
        for line in shown:
            pattern = re.escape(self._with_origins(line.strip())).replace("…", ".*")
            pattern = UID.sub(r"(\\w+)", pattern)
            match = next(filter(None, (re.fullmatch(pattern, each.strip()) for each in lines)), None)
            if not match:
                return line
            self.uids.update(zip(UID.findall(line), match.groups(), strict=True))
        return None

    def _serve(self, port, breakage):
        command = ["bash", "-c", f"exec python -m scripts.shop.server 0{breakage}"]
        server = self.cleanup.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, **self.options))
        self.cleanup.callback(server.terminate)
        origin = self.origins[f"http://127.0.0.1:{port}"] = server.stdout.readline().strip()
        assert origin, "the shop did not start"
        return origin

    def _with_origins(self, text):
        return re.sub(r"http://127\.0\.0\.1:\d+", lambda origin: self.origins[origin[0]], text)


def test_the_tutorial_runs_as_written(home, tmp_path):
    name, script = re.search(r"Save this as `(.+?)`:\s+```bash\n(.*?)```", TUTORIAL, re.S).groups()
    (tmp_path / name).parent.mkdir()
    (tmp_path / name).write_text(script, encoding="utf-8")
    # The reader has activated the environment and is in the checkout, where `scripts` can be imported.
    path = f"{Path(EXECUTABLE).parent}{os.pathsep}{os.environ['PATH']}"
    env = home.env | {"PATH": path, "PYTHONPATH": str(ROOT)}

    typed = list(steps())
    with ExitStack() as cleanup:
        reader = Reader(tmp_path, env, cleanup)
        for at, (command, shown) in enumerate(typed):
            output = reader.type(command)
            assert reader.missing(shown, output) is None, f"$ {command}\n{output}"
            # A command may fail only where the tutorial goes on to show its exit code.
            following = [each for each, _ in typed[at + 1 : at + 2]]
            assert reader.status == 0 or following == ["echo $?"], f"$ {command}\n{output}"

    suite = ElementTree.parse(tmp_path / "out/junit.xml").find("testsuite")
    assert [suite.get(key) for key in ("tests", "failures", "errors", "skipped")] == ["7", "0", "0", "0"]
    assert "Earl Grey" in (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert not (home.path / "profiles/ci/chrome").exists()
