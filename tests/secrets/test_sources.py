"""value_from. bw is a stand-in that prints what the real one does."""

import json
import os
import sys

import pytest

from chrome_agent.secrets.hosts import HostPattern
from tests.support.agent import verdict

SECRET = "c0rrect horse/é"
FORM = "<input id=u><input id=p oninput='o.textContent = value'><p id=o></p><select id=s><option>a</select><button>Go</button>"
BW = """#!{python}
import json, os, sys
state = open(sys.argv[0] + ".state").read()
assert "--nointeraction" in sys.argv and os.environ["BW_SESSION"] == "key"
if not state.startswith("["):
    sys.exit(state)
print("492817" if sys.argv[1:4] == ["get", "totp", "id-ada"] else state, end="")
"""


def login(user, uri, **more):
    details = {
        "username": user,
        "password": f"pw-of-{user}",
        "totp": None,
        "uris": [{"match": None, "uri": uri}],
    }
    return {"object": "item", "id": f"id-{user}", "type": 1, "name": "Shop", "login": details | more}


@pytest.fixture(scope="module")
def vault(tmp_path_factory):
    program = tmp_path_factory.mktemp("bin") / "bw"
    program.write_text(BW.format(python=sys.executable))
    program.chmod(0o700)
    return program.with_suffix(".state")


@pytest.fixture(scope="module")
def keeper(shared_home, site, vault):
    env = {
        "CHROME_AGENT_SECRET_SHOP": SECRET,
        "CHROME_AGENT_SECRET_SHOP_HOSTS": "example.test, 127.0.0.1",
        "CHROME_AGENT_SECRET_LOOSE": "anywhere",
        "BW_SESSION": "key",
        "PATH": f"{vault.parent}{os.pathsep}{os.environ['PATH']}",
    }
    pipe = shared_home.pipe(site, "--page", "sources", env=env)
    yield pipe
    pipe.tabs(action="close")


@pytest.mark.parametrize(
    ("host", "origin", "admitted"),
    [
        ("example.com", "https://example.com", True),
        ("Example.COM.", "http://example.com:8080", True),
        ("example.com", "https://login.example.com", False),
        ("example.com", "https://example.com.evil.test", False),
        ("*.example.com", "https://a.b.example.com", True),
        ("*.example.com", "https://notexample.com", False),
        ("https://example.com/login", "http://example.com", False),
        ("example.com:443", "https://example.com", True),
        ("localhost:3000", "http://localhost:3001", False),
        ("bücher.de", "https://xn--bcher-kva.de", True),
        ("faß.de", "https://xn--fa-hia.de", True),
        ("faß.de", "https://fass.de", False),
        ("fass.de", "https://xn--fa-hia.de", False),
        ("HTTPS://ΟΔΟΣ-1.gr", "https://xn---1-k9b7bby.gr", True),
        ("*.☃.net", "https://a_b.xn--n3h.net", True),
        ("[::1]:80", "http://[::1]", True),
        ("null", "null", False),
    ],
)
def test_hosts(host, origin, admitted):
    assert HostPattern.parse(host).matches(origin) is admitted


def test_a_variable_is_filled_and_never_shown(keeper):
    keeper.open(FORM)
    keeper.fill(selector="#p", value="old")
    reply = keeper.fill(selector="#p", value_from="env:SHOP", inspect=True)
    assert verdict(reply)[::2] == ("changed", "proceed")
    assert reply["value"]["redacted"] and reply["value"]["verbatim"]
    assert "horse" not in json.dumps([reply, keeper.text()])
    assert keeper.js("[p.value, o.textContent]") == [SECRET, SECRET]


def test_the_frame_decides_not_the_page(keeper, site):
    inner = site.page(FORM)
    keeper.open(
        f"<iframe id=a src=$OTHER{inner}></iframe><iframe id=b sandbox=allow-scripts src={inner}></iframe>"
    )
    for frame in ("#a", "#b"):
        keeper.refused("fill", "denied", selector="#p", value_from="env:SHOP", frame=frame)
        assert keeper.js("p.value", frame=frame) == ""
    keeper.goto(url=site.other + site.page(f"<iframe src=$HERE{inner}></iframe>"))
    assert keeper.fill(selector="#p", value_from="env:SHOP", frame="iframe")["value"]["verbatim"]


def test_it_does_not_follow_focus_into_another_frame(keeper, site):
    inner = site.page("<input id=t><script>onmessage = () => t.focus()</script>")
    keeper.open(
        f"<input id=p onkeydown='frames[0].focus(); frames[0].postMessage(1, `*`)'><iframe src=$OTHER{inner}></iframe>"
    )
    keeper.send("fill", selector="#p", value_from="env:SHOP")
    assert keeper.js("t.value", frame="iframe") == ""


@pytest.mark.parametrize(
    ("keys", "code"),
    [
        ({"value_from": "env:PATH"}, "not_found"),
        ({"value_from": "env:LOOSE"}, "denied"),
        ({"value_from": "hunter22"}, "bad_request"),
        ({"value_from": "bitwarden:example.com:notes"}, "bad_request"),
        ({"value_from": "env:SHOP", "value": "x"}, "bad_request"),
        ({}, "bad_request"),
    ],
)
def test_refusals(keeper, keys, code):
    keeper.open(FORM)
    assert "hunter22" not in json.dumps(keeper.refused("fill", code, selector="#p", **keys))


def test_the_vault(keeper, vault):
    keeper.open(FORM)
    vault.write_text(
        json.dumps([login("ada", "http://127.0.0.1/login", totp="SEED"), login("eve", "other.test")])
    )
    for field, value in (("username", "ada"), ("password", "pw-of-ada"), ("totp", "492817")):
        assert keeper.fill(selector="#p", value_from=f"bitwarden:127.0.0.1:{field}")["value"]["redacted"]
        assert keeper.js("p.value") == value
    keeper.refused("fill", "denied", selector="#u", value_from="bitwarden:other.test:password")
    vault.write_text(json.dumps([login("ada", "127.0.0.1"), login("bo@x.test", "127.0.0.1")]))
    keeper.refused("fill", "ambiguous", selector="#u", value_from="bitwarden:127.0.0.1:password")
    keeper.fill(selector="#u", value_from="bitwarden:bo@x.test@127.0.0.1:password")
    assert keeper.js("u.value") == "pw-of-bo@x.test"


@pytest.mark.parametrize(
    ("state", "code", "handoff"),
    [
        ("Vault is locked.", "denied", "locked"),
        ("You are not logged in.", "denied", "logged_out"),
        ("[]", "not_found", "missing_item"),
        (json.dumps([login("ada", "127.0.0.1", password=None)]), "not_found", "missing_field"),
        (json.dumps([login("ada", "https://127.0.0.1")]), "denied", None),
    ],
)
def test_handoffs(keeper, vault, state, code, handoff):
    keeper.open(FORM)
    vault.write_text(state)
    reply = keeper.refused("fill", code, selector="#p", value_from="bitwarden:127.0.0.1:password")
    assert (reply.get("handoff"), keeper.js("p.value")) == (handoff, "")


def test_a_form_is_left_alone_if_one_secret_is_refused(keeper, site):
    pairs = [{"selector": "#u", "value": "ada"}, {"selector": "#p", "value_from": "env:SHOP"}]
    keeper.goto(url=site.other + site.page(FORM))
    keeper.refused("fill_form", "denied", pairs=pairs)
    assert keeper.js("u.value + p.value") == ""
    keeper.open(FORM)
    keeper.refused("fill_form", "not_actionable", pairs=[{"selector": "#s", "value_from": "env:SHOP"}])
    assert "horse" not in json.dumps(keeper.fill_and_submit(fields=pairs, submit="button"))
    assert keeper.js("u.value + p.value") == "ada" + SECRET
