"""A Chrome that stands for the user's own: on a temporary profile, with the extension, and none of our tuning."""

import json
import os
import subprocess
from contextlib import suppress
from urllib.request import ProxyHandler, build_opener

import psutil
from websockets.sync.client import connect

from chrome_agent.browser.find import find_browser
from chrome_agent.browser.launch import advertised_endpoint
from chrome_agent.browser.live.install import EXTENSION, extension_id
from tests.support.agent import eventually

POPUP = f"chrome-extension://{extension_id()}/popup.html"
WORKER = f"chrome-extension://{extension_id()}/background.js"


class UsersChrome:
    """The debugging port is the test's way of being the user; the product is never told of it."""

    def __init__(self, home, folder, *flags, install=True):
        self.home, self.folder, self._flags = home, folder, flags
        self.downloads = folder / "Downloads"
        (folder / "Default").mkdir(parents=True)
        preferences = {"download": {"default_directory": str(self.downloads)}}
        (folder / "Default/Preferences").write_text(json.dumps(preferences))
        if install:
            assert home.json("live", "install", "--user-data-dir", folder)["ok"]
        self.start()
        if install:
            self.wait_until_connected()

    def start(self):
        (self.folder / "DevToolsActivePort").unlink(missing_ok=True)
        self.process = subprocess.Popen(
            [
                find_browser(),
                f"--user-data-dir={self.folder}",
                f"--load-extension={EXTENSION}",
                "--headless",
                "--remote-debugging-port=0",
                "--window-size=1280,943",
                "--no-first-run",
                "--password-store=basic",
                "--disable-background-networking",
                "--disable-component-update",
                "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
                *(["--no-sandbox"] if os.geteuid() == 0 else []),
                *self._flags,
                "about:blank",
            ],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        self._address = eventually(lambda: advertised_endpoint(self.folder), 60).split("/")[2]
        self.name = eventually(self._stored_name, 60)

    def wait_until_connected(self):
        eventually(self.status, 60)

    def status(self):
        return next((b for b in self.home.json("live", "status")["browsers"] if b["name"] == self.name), None)

    def host(self):
        for child in psutil.Process(self.process.pid).children(recursive=True):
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
        if self.process.poll() is not None:
            return
        family = psutil.Process(self.process.pid).children(recursive=True)
        self.process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(20)
        self.process.kill()
        self.process.wait()
        for process in psutil.wait_procs(family, 1)[1]:
            with suppress(psutil.Error):
                process.kill()

    def _targets(self):
        with build_opener(ProxyHandler({})).open(f"http://{self._address}/json/list", timeout=60) as response:
            return json.load(response)

    def _stored_name(self):
        return self.js("globalThis.chrome?.storage?.local.get('name').then((stored) => stored.name)")
