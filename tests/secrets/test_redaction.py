"""A secret, planted everywhere, comes back in no reply and no file."""

import asyncio
import json
import random
import shutil
import string
from urllib.parse import quote

import pytest

from chrome_agent.secrets.redaction import REDACTED, Secrets
from chrome_agent.secrets.shared import FILE_NAME, SharedSecrets
from tests.support.browsers import ALONE
from tests.support.paths import ROOT, SAMPLES

OWN_KEYS = [
    "cmd",
    "code",
    "delivery",
    "from",
    "id",
    "kind",
    "next",
    "page",
    "path",
    "role",
    "to",
    "uid",
    "verdict",
]


def secrets(*values):
    known = Secrets()
    known.add(values)
    return known


def planted(dice, secret, depth):
    """Data as a page may make it: any of our own keys, at any depth."""
    if not depth:
        return dice.choice([secret, f"a {secret}.", quote(secret)])
    children = [planted(dice, secret, dice.randrange(depth)) for _ in range(dice.randint(1, 3))]
    keys = [*OWN_KEYS, "late", "reply", "tabs", "download"]
    return children if dice.random() < 0.3 else {dice.choice(keys): child for child in children}


def property_names(schema):
    if isinstance(schema, dict):
        yield from schema.get("properties", ())
    for each in schema.values() if isinstance(schema, dict) else schema if isinstance(schema, list) else ():
        yield from property_names(each)


def test_no_key_of_a_pages_data_is_exempt():
    dice = random.Random(1)
    for _ in range(300):
        secret = "".join(dice.choices(string.ascii_letters, k=10))
        data = planted(dice, secret, 4)
        known = secrets(secret)
        replies = [{key: data} for key in ("declared_result", "result", "items", "observed", "anything")]
        replies += [
            {"declared_result": {secret: data}},
            {"intercepted_by": {"id": secret}},
            {"code": {"id": secret}},
        ]
        for reply in (*replies, {"results": replies}, {"output": replies}):
            assert secret not in json.dumps(known.scrub_reply(reply))
        assert secret not in json.dumps(known.scrub_all(data))


def test_the_engines_own_fields_and_keys_survive_a_secret_that_matches_them():
    names = {
        name
        for path in ROOT.glob("schemas/**/*.json")
        for name in property_names(json.loads(path.read_text()))
    }
    assert {"verdict", "snapshot"} <= names
    assert secrets(*names).scrub_reply(dict.fromkeys(names, 1)) == dict.fromkeys(names, 1)
    reply = {
        "code": "timeout",
        "late": [{"verdict": "changed"}],
        "declared_result": {"code": "timeout", "n": 4821},
    }
    assert secrets("timeout", "changed", "4821").scrub_reply(reply) == reply | {
        "declared_result": {"code": REDACTED, "n": REDACTED}
    }


def test_no_secret_is_forgotten_however_many_follow():
    values = [f"word {number}/x" for number in range(3000)]
    known = secrets(*values)
    for value in (values[0], values[200], values[-1]):
        assert (
            known.scrub(f"uid=n1 is {value}, or {quote(value, safe='')}")
            == f"uid=n1 is {REDACTED}, or {REDACTED}"
        )
    assert known.scrub("word 3000/y") == "word 3000/y"


PAYMENT = """<form>
<input id=number autocomplete=cc-number aria-label=Number>
<input id=a autocomplete=cc-exp aria-label=Expiry value=08/31><input id=b name=expiry aria-label=Until value="09 / 32">
<input id=c type=month autocomplete=cc-exp aria-label=Month value=2033-10>
<input id=d name=iban aria-label=Account value=XX00-not-valid><input id=e aria-label=Payee value="GB82 WEST 1234 5698 7654 32">
<select id=year autocomplete=cc-exp-year aria-label=Year><option>2041<option>2042<option>2043</select>
<select id=word autocomplete=current-password aria-label=Word><option value="">Pick<option>marigold7<option>foxglove9</select>
</form><p>Pay GB82WEST12345698765432 by 08 / 31</p>
<form><input name=passport_expiry aria-label=Passport value=11/34><select name=token aria-label=Coin><option>Ether</select></form>"""


def test_card_dates_ibans_and_marked_lists_are_hidden(agent):
    agent.open(PAYMENT)
    replies = [
        agent.select(selector="#year", value="2042"),
        agent.select(selector="#word", value="foxglove9"),
        agent.send("assert", what="state", selector="#year", selected="2041"),
        agent.send("assert", what="value", selector="#year", equals="2041"),
    ]
    assert [each.get("verdict") or each["code"] for each in replies] == ["changed"] * 2 + [
        "assertion_failed"
    ] * 2
    assert "2042" not in json.dumps(replies)
    snapshot = agent.snapshot()
    shown = json.dumps([replies, snapshot, agent.text(), agent.snapshot(verbose=True)])
    for hidden in ("08/31", "08 / 31", "09 / 32", "2033", "XX00", "WEST", "foxglove9", 'value=\\"2042'):
        assert hidden not in shown
    assert 'value="11/34"' in snapshot and 'value="Ether"' in snapshot
    assert [line for line in snapshot.splitlines() if "selected" in line and "Ether" not in line] == []


ECHOES = """<title>Sign in</title><input id=p type=password aria-label=Password><button id=go>Go</button><main id=o></main>
<script>go.onclick = () => {
  const s = p.value, data = { code: s, id: s, path: s, [s]: [{ kind: s, to: s, role: s }] };
  p.remove(); document.title = s; history.pushState(0, "", `/${s}?q=${s}#${s}`);
  o.innerHTML = `<h1>${s}</h1><p role=alert>Wrong: ${s}</p><input id=f aria-label="${s}" value="${s}">
    <a id=file href="data:text/plain,x" download="${s}.txt">${s}</a><select id=l><option>${s}</select>
    <table><tr><th>id<th>${s}${`<tr><td>${s}<td><a href="/${s}">${s}</a>`.repeat(4)}</table>
    <button id=ask onclick="alert('${s}'); window.open('/?body=${s}')">Ask</button>
    <p style="position:relative"><button id=under>Under</button><span id="${s}" class="${s}" style="position:absolute;inset:0">${s}</span>`;
  console.error(s, data); performance.mark(s);
  fetch(`/${s}?status=500&body=${s}`, { method: "POST", headers: { [s]: s, id: s }, body: JSON.stringify(data) });
  document.modelContext.registerTool({ name: "who", description: s, inputSchema: { type: "object", id: s }, execute: () => data });
  setTimeout(() => { throw new Error(s) });
}</script>"""


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_a_secret_that_the_page_echoes_everywhere_is_in_no_reply_and_no_file(home, site, tmp_path, seed):
    dice, out = random.Random(seed), tmp_path / "out"
    secret = "z" + "".join(dice.choices(string.ascii_lowercase + string.digits, k=11))
    out.mkdir()
    agent = home.pipe(site, "--record", str(out / "recording.jsonl"), cwd=out)
    agent.open(ECHOES)
    replies = [agent.fill(selector="#p", value=secret), agent.click(selector="#go")]
    steps = [{"cmd": "click", "selector": "#under"}, {"cmd": "assert", "what": "text", "equals": "x"}]
    requests = [
        *(
            {"cmd": cmd}
            for cmd in ("inspect", "diff", "text", "read", "extract", "console", "network", "tabs")
        ),
        *({"cmd": cmd} for cmd in ("status", "history", "logs", "webmcp_list")),
        {"cmd": "perf", "action": "metrics"},
        {"cmd": "inspect", "verbose": True, "urls": True},
        {"cmd": "extract", "format": "csv"},
        {"cmd": "network", "body": True},
        {"cmd": "network", "request": 3},
        {"cmd": "network", "action": "har", "out": "traffic.har"},
        {"cmd": "webmcp_call", "name": "who"},
        {"cmd": "click", "selector": "#ask"},
        {"cmd": "click", "name": "Nothing like it"},
        {"cmd": "click", "selector": "#under", "on_intercept": "refuse"},
        {"cmd": "select", "selector": "#l", "value": "none"},
        {"cmd": "assert", "what": "value", "selector": "#f", "equals": "x"},
        {"cmd": "assert", "what": "url", "equals": "x"},
        {"cmd": "download", "selector": "#file"},
        {"cmd": "batch", "commands": steps, "report": "report.html", "junit": "junit.xml"},
        {"cmd": "macro", "action": "history"},
    ]
    dice.shuffle(requests)
    for request in requests:
        replies.append(reply := agent.send(**request))
        assert reply.get("code") not in ("bad_request", "internal"), (request, reply)
    replies.append(agent.send("macro", action="record", name="leaky"))
    agent.close()
    # The field is gone, so another engine can know of the secret only from the browser.
    replies.append(later := home.json("text", env=ALONE))
    assert f"Wrong: {REDACTED}" in later["text"]
    assert [each for each in replies if secret in json.dumps(each)] == []
    written = [path for path in (*out.iterdir(), *home.path.rglob("*")) if "chrome" not in path.parts[-9:]]
    assert {"traffic.har", "report.html", "junit.xml", "recording.jsonl", "secrets.jsonl"} <= {
        p.name for p in written
    }
    assert [
        p for p in written if secret in p.name or (p.is_file() and secret.encode() in p.read_bytes())
    ] == []
    home.cli("close")
    assert not list(home.path.rglob("secrets.jsonl"))


@pytest.mark.slow
def test_a_file_from_an_earlier_run_of_the_browser_is_started_again(home, site):
    page = site.origin + site.page("<input type=password onchange='o.textContent = value; remove()'><p id=o>")
    for secret in ("first-secret", "second-secret"):
        assert home.json("goto", page, env=ALONE)["ok"]
        assert home.json("fill", "--selector", "input", secret, env=ALONE)["ok"]
        assert home.json("text", env=ALONE)["text"] == REDACTED
        assert home.json("close", "--idle", "0", env=ALONE)["closed"] == ["default"]


def test_the_sample_opens_with_its_browsers_key(tmp_path):
    class Browser:
        async def send(self, method, browserContextId):
            return {"cookies": [{"value": bytes(range(32)).hex()}] * (browserContextId == "C0")}

    shutil.copy(SAMPLES / "secrets-v1.jsonl", tmp_path / FILE_NAME)
    asyncio.run(SharedSecrets(tmp_path, Browser(), known := Secrets()).load())
    assert known.scrub("is hunter2-sample") == f"is {REDACTED}"
