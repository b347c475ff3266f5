"""A Chrome that stands for the user's own: on a temporary profile, with the extension, and none of our tuning."""

import json
from contextlib import ExitStack, suppress
from urllib.request import ProxyHandler, build_opener

import psutil
from websockets.sync.client import connect

from chrome_agent.browser.live.install import EXTENSION, extension_id
from tests.support.agent import eventually
from tests.support.browsers import users_chrome

POPUP = f"chrome-extension://{extension_id()}/popup.html"
WORKER = f"chrome-extension://{extension_id()}/background.js"


class UsersChrome:
    """Runs within a `with`. The debugging port is the test's way of being the user; the product is never told of it."""

    def __init__(self, home, folder, *, install=True):
        self.home, self.folder, self._install = home, folder, install
        self.downloads = folder / "Downloads"
        self._running = ExitStack()

    def __enter__(self):
        (self.folder / "Default").mkdir(parents=True)
        preferences = {"download": {"default_directory": str(self.downloads)}}
        (self.folder / "Default/Preferences").write_text(json.dumps(preferences))
        with ExitStack() as on_failure:
            on_failure.push(self)
            if self._install:
                assert self.home.json("live", "install", "--user-data-dir", self.folder)["ok"]
            self.start()
            if self._install:
                self.wait_until_connected()
            on_failure.pop_all()
        return self

    def __exit__(self, *_):
        self._running.close()

    def start(self):
        # Chrome's bars slide in at a moment of their own, and change the viewport as they do.
        steady = ("--silent-debugger-extension-api", "--disable-infobars", "--window-size=1280,887")
        started = users_chrome(self.folder, f"--load-extension={EXTENSION}", *steady)
        self.process, endpoint = self._running.enter_context(started)
        self._address = endpoint.split("/")[2]
        self.name = eventually(self._stored_name, 60)

    def wait_until_connected(self):
        eventually(self.status, 60)

    def status(self):
        return next((b for b in self.home.json("live", "status")["browsers"] if b["name"] == self.name), None)

    def host(self):
        for child in self.process.children(recursive=True):
            with suppress(psutil.Error):
                if "chrome_agent.browser.live.host" in child.cmdline():
                    return child
        return None

    def call(self, url, method, **params):
        """One DevTools call on the target whose URL ends so."""
        target = eventually(lambda: next((t for t in self._targets() if t["url"].endswith(url)), None))
        with connect(target["webSocketDebuggerUrl"], proxy=None, max_size=None) as socket:
            socket.send(json.dumps({"id": 1, "method": method, "params": params}))
            while "id" not in (answer := json.loads(socket.recv(60))):
                pass
        return answer["result"]

    def js(self, expression, url=WORKER):
        answer = self.call(
            url, "Runtime.evaluate", expression=expression, awaitPromise=True, returnByValue=True
        )
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def open(self, url):
        """The user opens a tab, in front. Returns Chrome's id for it."""
        tab = self.js(f"chrome.tabs.create({json.dumps({'url': url})})")["id"]
        eventually(lambda: self.tabs()[tab]["status"] == "complete")
        return tab

    def tabs(self):
        return {tab["id"]: tab for tab in self.js("chrome.tabs.query({})")}

    def group(self, tab):
        """The label of the tab's group, if it is in one."""
        labels = {group["id"]: group["title"] for group in self.js("chrome.tabGroups.query({})")}
        return labels.get(self.tabs()[tab]["groupId"])

    def start_afresh(self):
        """One blank tab is left."""
        old = list(self.tabs())
        self.open("about:blank")
        self.js(f"chrome.tabs.remove({old})")

    def popup(self, expression):
        if all(tab["url"] != POPUP for tab in self.tabs().values()):
            self.open(POPUP)
        eventually(lambda: self.js("document.querySelector('#name').textContent", POPUP))
        return self.js(expression, POPUP)

    def flip_stop_switch(self):
        before = self.status()["stopped"]
        self.popup("document.querySelector('#stop').click()")
        eventually(lambda: self.status()["stopped"] != before)

    def quit(self):
        """As the user would, so that the profile is written."""
        self.process.terminate()
        self.process.wait(60)
        self._running.close()

    def _targets(self):
        with build_opener(ProxyHandler({})).open(f"http://{self._address}/json/list", timeout=60) as response:
            return json.load(response)

    def _stored_name(self):
        return self.js("globalThis.chrome?.storage?.local.get('name').then((stored) => stored.name)")
