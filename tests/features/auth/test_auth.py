"""HTTP authentication and passkeys."""

import base64
import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.request import parse_http_list, parse_keqv_list

import pytest

from chrome_agent.features.auth import auth_file
from chrome_agent.store import files
from tests.support.browsers import ALONE
from tests.support.paths import SAMPLES

PASSWORD = "open sesame"
BASIC = "Basic " + base64.b64encode(f"ada:{PASSWORD}".encode()).decode()
CREATE = """navigator.credentials.create({publicKey: {challenge: new Uint8Array(8), rp: {name: 'Shop'}, pubKeyCredParams: [{type: 'public-key', alg: -7}],
user: {id: new Uint8Array([1]), name: 'ada', displayName: 'Ada'}, authenticatorSelection: {residentKey: 'required'}}}).then(made => made.id)"""
SIGN = "navigator.credentials.get({publicKey: {challenge: new Uint8Array(8)}}).then(got => got.id, error => error.name)"


def md5(*parts):
    return hashlib.md5(":".join(parts).encode()).hexdigest()


class Vault(BaseHTTPRequestHandler):
    """/digest wants Digest, other paths Basic, and a whole URL is a request to a proxy."""

    def do_GET(self):
        proxy = self.path.startswith("http")
        given = self.headers.get("Proxy-Authorization" if proxy else "Authorization", "")
        self.server.given.append(given)
        challenge, right = "Basic realm=vault", given == BASIC
        if self.path == "/digest":
            challenge, sent = (
                'Digest realm="vault", nonce="n"',
                parse_keqv_list(parse_http_list(given[7:])) if given[:1] == "D" else {},
            )
            right = sent.get("response") == md5(md5("ada", "vault", PASSWORD), "n", md5("GET", self.path))
        right |= self.path == "/favicon.ico"
        body = (
            b"<h1>Members only</h1>" if right else b"<button onclick='textContent = 1'>Sign in first</button>"
        )
        self.send_response(200 if right else 407 if proxy else 401)
        self.send_header("Proxy-Authenticate" if proxy else "WWW-Authenticate", challenge)
        self.send_header("Content-Type", "text/html")
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def vault():
    with ThreadingHTTPServer(("127.0.0.1", 0), Vault) as server:
        server.given, server.origin = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("path", ["/basic", pytest.param("/digest", marks=pytest.mark.slow)])
def test_a_login_is_declined_then_refused_then_answered(agent, vault, path):
    reply = agent.goto(url=vault.origin + path)
    assert (
        reply["landed"]["http_status"] == 401 and f"auth set {vault.origin}" in reply["dialogs"][0]["message"]
    )
    assert agent.click(role="button", name="Sign in first")["next"] == "proceed"
    agent.auth(action="set", host="localhost", username="ada", password=PASSWORD)
    agent.reload()
    assert not any(vault.given)
    agent.auth(action="set", username="ada", password="not this one")
    assert "refused the login" in agent.reload()["dialogs"][0]["message"]
    listed = agent.auth(action="set", username="ada", password=PASSWORD)
    assert [each["host"] for each in listed["logins"]] == [
        "localhost",
        vault.origin,
    ] and PASSWORD not in json.dumps(listed)
    assert "dialogs" not in agent.reload() and agent.text()["text"] == "Members only"
    assert agent.auth(action="clear") == {"ok": True, "logins": []}
    assert not list(agent.home.path.glob("profiles/*/pages/*/auth.json"))


@pytest.mark.slow
def test_a_fetched_password_is_bound_to_its_hosts_and_never_stored(home, vault):
    env = ALONE | {"CHROME_AGENT_SECRET_VAULT": PASSWORD, "CHROME_AGENT_SECRET_VAULT_HOSTS": vault.origin}
    login = ("--username", "ada", "--value-from", "env:VAULT")
    assert home.json("auth", "set", "localhost", *login, env=env)["code"] == "denied"
    assert home.json("auth", "set", "127.0.0.1", *login, env=env)["ok"]
    assert home.json("goto", vault.origin, env=ALONE)["landed"]["http_status"] == 401
    assert home.json("goto", vault.origin, env=env)["landed"]["http_status"] == 200
    home.cli("auth", "set", "shop.example", "--username", "ada", "--password", "typed out", env=ALONE)
    home.cli("close")
    ours = [
        each
        for each in home.path.rglob("*")
        if each.is_file() and "chrome" not in each.relative_to(home.path).parts
    ]
    assert not [
        each for each in ours if PASSWORD.encode() in each.read_bytes() or b"typed out" in each.read_bytes()
    ]


@pytest.mark.slow
def test_a_recorded_login_keeps_no_password_and_replays(home, site, vault, tmp_path):
    agent, macro = home.pipe(site), tmp_path / "m.json"
    agent.goto(url=vault.origin + "/favicon.ico")
    agent.auth(action="set", host=vault.origin, username="ada", password=PASSWORD)
    agent.eval(
        expression="fetch('/').then(r => r.text()).then(text => { document.body.innerHTML = `Then ${text}` })"
    )
    agent.storage(action="set", key="seen", value="yes")
    agent.macro(action="record", name=str(macro), keep=["auth", "eval"])
    assert PASSWORD not in macro.read_text()
    (name,) = json.loads(macro.read_text())["params"]
    assert home.json("--browser", "second", "macro", "run", macro, "--var", f"{name}={PASSWORD}")["ok"]
    assert "Then\nMembers only" in home.cli("--browser", "second", "text").stdout


@pytest.mark.slow
def test_a_proxy(home, site, vault):
    agent = home.pipe(site, "--proxy-server", vault.origin)
    assert "auth set --proxy" in agent.send("goto", url="http://shop.test/")["dialogs"][0]["message"]
    agent.auth(action="set", proxy=True, username="ada", password=PASSWORD)
    agent.goto(url="http://shop.test/")
    assert agent.text()["text"] == "Members only"


def test_a_passkey_is_made_and_used(agent, site):
    agent.goto(url=site.other + site.page("Shop"))
    assert agent.auth(action="passkey")["passkeys"] == []
    assert agent.js(CREATE) == agent.js(SIGN)
    assert agent.auth()["passkeys"] == [{"site": "localhost", "sign_count": 2, "username": "ada"}]
    agent.auth(action="clear")
    assert agent.js(SIGN) == "NotAllowedError"


@pytest.mark.slow
def test_a_passkey_passes_between_engines_and_through_a_checkpoint(home, site):
    home.cli("goto", site.other + site.page("Shop"))
    home.cli("auth", "passkey")
    made = home.json("eval", CREATE)["result"]
    assert home.json("eval", SIGN, env=ALONE)["result"] == made == home.json("eval", SIGN)["result"]
    assert "1 passkey" in home.cli("checkpoint", "save").stdout
    second = home.pipe(site, "--browser", "second")
    assert second.checkpoint(action="restore")["warnings"] == []
    assert second.js(SIGN) == made
    second.checkpoint(action="restore")
    assert second.auth()["passkeys"][0]["sign_count"] == 4


def test_the_sample_opens():
    stored = files.load(SAMPLES / "auth-v1.json", auth_file.AuthFile, auth_file.VERSION)
    assert [(each.proxy, each.value_from) for each in stored.logins] == [(False, "env:SHOP"), (True, None)]
    assert stored.passkeys[0].rp_id == "shop.example"


def test_a_slow_request_is_not_taken_for_a_login_prompt(agent):
    agent.open("<script>keys = 0; addEventListener('keyup', () => keys++, true)</script>")
    reply = agent.eval(expression="fetch('/slow?ms=1000').then(r => [r.status, keys])")
    assert reply["result"] == [200, 0] and "dialogs" not in reply


def test_frames_inside_a_frame_that_is_gone_are_forgotten(agent, site):
    outer = site.page(f"<iframe src={site.origin}/?body=inner></iframe>")
    agent.open(f"<iframe src=$OTHER{outer}></iframe>")
    agent.open("Next")
    agent.auth(action="set", username="ada", password=PASSWORD)
    agent.auth(action="clear")
