"""Running crawls, and a macro whose every act the site sees."""

import json
import subprocess

from tests.support.agent import EXECUTABLE


class Crawls:
    def __init__(self, home, folder):
        self.home, self.folder = home, folder
        self.file, self.out = folder / "rows.txt", folder / "results.jsonl"
        self._started = []

    def start(self, rows, *flags):
        if rows is not None:
            self.file.write_text("".join(f"{row}\n" for row in rows))
        command = [EXECUTABLE, "crawl", "--json", "--file", self.file, "--out", self.out, *map(str, flags)]
        self._started.append(
            subprocess.Popen(
                command, env=self.home.env, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
            )
        )
        return self._started[-1]

    def finish(self, process, code=0):
        """The summary."""
        out, self.said = process.communicate(timeout=150)
        assert process.returncode == code, out + self.said
        return json.loads(out)

    def run(self, rows, *flags, code=0):
        return self.finish(self.start(rows, *flags), code)

    def written(self):
        return self.out.read_bytes().count(b"\n") if self.out.exists() else 0

    def results(self):
        return sorted(map(json.loads, self.out.read_bytes().splitlines()), key=lambda result: result["line"])

    def order_macro(self, site, gate):
        """Each click posts to /order/GATE. That of the item `held` gets no answer until the gate opens."""
        page = site.page(
            f"""<input id=item aria-label=Item><input id=pin aria-label=Code><p id=said></p><button id=go
            onclick="fetch('/order/{gate}' + (item.value == 'held' ? '?hold={gate}' : ''), {{method: 'POST', body: item.value}})
            .then(() => said.textContent = `Ordered ${{item.value}} with ${{pin.value}}`)">Order</button>"""
        )
        steps = [
            {"do": {"cmd": "goto", "url": site.origin + page}},
            {"do": {"cmd": "fill", "selector": "#item", "value": "{{item}}"}},
            {"do": {"cmd": "fill", "selector": "#pin", "value": "{{pin}}"}},
            {
                "do": {"cmd": "click", "selector": "#go", "timeout": 100},
                "expect": {"text_contains": "Ordered"},
            },
            {"do": {"cmd": "text", "selector": "#said"}},
        ]
        params = {"item": {}, "pin": {"required": False, "secret": True}}
        path = self.folder / "order.json"
        path.write_text(json.dumps({"version": 1, "name": "order", "params": params, "steps": steps}))
        return path

    def close(self):
        for process in self._started:
            process.kill()
            process.communicate()


def asked(site, prefix):
    return [each for each in list(site.seen) if each["path"].startswith(prefix)]


def orders(site, gate):
    return sorted(each["body"].decode() for each in asked(site, f"/order/{gate}"))
