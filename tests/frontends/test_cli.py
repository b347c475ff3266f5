"""Verbs, their text and exit codes, and the resident engine behind them."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from chrome_agent.commands.base.declaration import commands
from chrome_agent.frontends import main
from chrome_agent.frontends.subcommand_registry import subcommand_names
from tests.support.agent import EXECUTABLE, Home, eventually

PAGE = """<label>Name <input id=name></label><label><input id=ok type=checkbox> Agree</label>
<button onclick="o.textContent = 'Hello ' + document.getElementById('name').value">Greet</button><p id=o>Nobody</p>"""


@pytest.fixture(scope="module")
def shell(module_home):
    # Long enough that a socket's path would not fit.
    home = Home(module_home.path / ("deep" * 20))
    yield home
    home.close()


@pytest.fixture
def url(site):
    return site.origin + site.page(PAGE)


def engines(home):
    return [process for process in home.processes() if "chrome_agent.frontends.daemon" in process.cmdline()]


def test_a_plain_click_is_a_few_short_lines(shell, url):
    uid = re.search(r'uid=(\w+) button "Greet"', shell.cli("open", url, "--inspect").stdout)[1]
    assert shell.cli("fill", "--selector", "#name", "--", "--Ada").returncode == 0
    said = shell.cli("--timeout", "20", "tap", uid).stdout
    assert re.fullmatch(
        rf'Clicked {uid} button "Greet"\nchanged \(tree_delta\) next=proceed\n~ .*"Nobody" -> "Hello --Ada"\n',
        said,
    )
    assert len(said) <= 200


@pytest.mark.parametrize(
    ("words", "stdin", "code"),
    [
        (["assert", "text", "--contains", "Nobody"], None, 0),
        (["assert", "text", "--contains", "Somebody"], None, 2),
        (["assert", "value", "--selector", "#none", "--equals", ""], None, 1),
        (["click", "--selector", "#o"], None, 0),
        (["click", "--nonsense"], None, 1),
        (["click", "n1", "n2"], None, 1),
        (["--timeout", "soon", "inspect"], None, 1),
        (["--browser", "../up", "inspect"], None, 1),
        (["clack"], None, 1),
        (["batch"], '[{"cmd":"assert","what":"text","contains":"Somebody"}]', 0),
        (
            ["batch", "--stop-on-error"],
            '[{"cmd":"assert","what":"text","contains":"Somebody"},{"cmd":"text"}]',
            1,
        ),
        (["batch"], '{"cmd":"text"}\n{"cmd":"text"}', 1),
    ],
)
def test_exit_codes(shell, url, words, stdin, code):
    shell.cli("goto", url)
    plain, as_json = shell.cli(*words, input=stdin), shell.cli("--json", *words, input=stdin)
    assert (plain.returncode, as_json.returncode, as_json.stderr) == (code, code, "")
    reply = json.loads(as_json.stdout)
    if code and "results" not in reply:
        assert plain.stdout == "" and reply["hint"] in plain.stderr and "Traceback" not in plain.stderr


@pytest.mark.parametrize("resident", ["1", "0"])
def test_ctrl_c(shell, site, resident):
    url = f"{site.origin}/slow{resident}?hold=interrupt"
    process = subprocess.Popen(
        [EXECUTABLE, "goto", url],
        env=shell.env | {"CHROME_AGENT_RESIDENT": resident},
        stderr=subprocess.PIPE,
        # A shell's background job inherits SIGINT ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    eventually(lambda: any(each["path"].startswith(f"/slow{resident}") for each in site.seen))
    process.send_signal(signal.SIGINT)
    assert (process.communicate()[1], process.returncode) == (b"", 130)
    assert shell.cli("goto", site.origin + site.page("Next"), "--timeout", "10").returncode == 0


def test_the_fronts_give_the_same_answers(shell, site, url):
    steps = [
        ({"cmd": "goto", "url": url}, ["goto", url]),
        (
            {
                "cmd": "fill_form",
                "pairs": [
                    {"selector": "#name", "value": "a=b"},
                    {"selector": "[type=checkbox]", "value": "true"},
                ],
            },
            ["fill-form", "#name=a=b", "[type=checkbox]=true"],
        ),
        ({"cmd": "click", "role": "button", "name": "Greet"}, ["click", "--role", "button", "--name=Greet"]),
        ({"cmd": "click", "xy": [900, 500]}, ["click", "--xy", "900,500"]),
        ({"cmd": "click", "selector": "#none"}, ["click", "--selector", "#none"]),
        ({"cmd": "inspect", "interactive": True}, ["snap", "--interactive"]),
        ({"cmd": "eval", "expression": "args[0]", "args": [7]}, ["js", "args[0]", "--args", "[7]"]),
    ]
    requests = json.dumps([request for request, _ in steps])
    piped = shell.cli(
        "pipe", input="\n".join(json.dumps(request) for request, _ in steps)
    ).stdout.splitlines()
    answers = [
        [json.loads(line) for line in piped],
        shell.json("batch", input=requests)["results"],
        [shell.json(*words) for _, words in steps],
        [shell.json(*words, env={"CHROME_AGENT_RESIDENT": "0"}) for _, words in steps],
    ]
    # A snapshot's length depends on how many digits its uids have.
    assert all(each[5].pop("total_chars") == len(each[5]["snapshot"]) for each in answers)
    general = {re.sub(r'\bn\d+|_ms": \d+', "", json.dumps(each)) for each in answers}
    assert len(general) == 1, general
    assert [reply["ok"] for reply in answers[0]] == [True, True, True, True, False, True, True]


def test_files_and_stdin_are_the_callers(shell, url, tmp_path):
    shell.cli("goto", url)
    (tmp_path / "script.js").write_bytes("return 'é' + 1".encode("utf-16"))
    assert shell.cli("eval", "--file", "script.js", cwd=tmp_path).stdout == '"é1"\n'
    assert shell.cli("eval", "-", input="6 * 7").stdout == "42\n"
    assert shell.cli("screenshot", "--out", "shot.png", cwd=tmp_path).stdout.strip() == str(
        tmp_path / "shot.png"
    )
    assert shell.json("eval", "--file", "absent.js", cwd=tmp_path)["code"] == "io"
    assert shell.cli("eval", "--file", "/dev/stdin", input="6 * 8").stdout == "48\n"


@pytest.mark.parametrize(
    ("script", "said"),
    [
        ('mkdir gone; cd gone; rmdir ../gone; "$0" inspect', "current folder has been deleted"),
        ('"$0" status 1</dev/null', "output could not be written"),
    ],
)
def test_trouble_with_the_shell_is_named(shell, tmp_path, script, said):
    done = subprocess.run(
        ["sh", "-c", script, EXECUTABLE], cwd=tmp_path, env=shell.env, capture_output=True, text=True
    )
    assert done.returncode == 1 and said in done.stderr and "Traceback" not in done.stderr


def test_page_text_cannot_drive_the_terminal(shell, site):
    shell.cli(
        "goto", site.origin + site.page("<pre id=p></pre><script>p.textContent = 'a\\x1b[2Jb'</script>")
    )
    for verb in ("text", "inspect"):
        said = shell.cli(verb).stdout
        assert "[2Jb" in said and "\x1b" not in said


def test_one_engine_serves_every_verb_and_ends_with_its_browser(home, url):
    home.cli("goto", url)
    (engine,) = engines(home)
    home.cli("inspect")
    assert engines(home) == [engine] and home.cli("diff").stdout == "No change.\n"
    home.cli("close")
    eventually(lambda: not home.processes())


def test_the_engine_is_replaced_when_the_code_changes(home, url, tmp_path):
    package = shutil.copytree(Path(main.__file__).parent.parent, tmp_path / "code" / "chrome_agent")
    env = {"PYTHONPATH": str(package.parent)}
    home.cli("goto", url, env=env)
    (before,) = engines(home)
    os.utime(package / "errors.py")
    assert home.json("text", env=env)["ok"]
    eventually(lambda: len(now := engines(home)) == 1 and now != [before])


def test_the_engine_starts_where_posix_spawn_has_no_setsid(home, url, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import os\ndef refuse(*_, **__): raise NotImplementedError('setsid')\nos.posix_spawn = refuse\n"
    )
    path = os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")]))
    done = home.cli("goto", url, env={"PYTHONPATH": path})
    assert (done.returncode, done.stderr) == (0, "")
    (engine,) = engines(home)
    assert os.getsid(engine.pid) == engine.pid


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("micromamba"), reason="needs micromamba")
def test_the_engine_starts_on_the_python_of_conda(home, url, tmp_path):
    prefix, checkout = tmp_path / "conda", Path(main.__file__).parents[2]
    subprocess.run(
        ["micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge", "python=3.12", "pip"], check=True
    )
    subprocess.run([prefix / "bin/python", "-m", "pip", "install", "-q", checkout], check=True)
    done = subprocess.run(
        [prefix / "bin/chrome-agent", "goto", url], env=home.env, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    (engine,) = engines(home)
    assert Path(engine.exe()).is_relative_to(prefix)


def test_the_client_imports_next_to_nothing():
    code = "import sys; before = set(sys.modules); import chrome_agent.frontends.main; print(*set(sys.modules) - before)"
    imported = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.split()
    assert {name for name in imported if not name.startswith("chrome_agent")} <= {"_socket", "marshal"}


@pytest.mark.no_browser
def test_help(home):
    guide = home.cli("--help").stdout
    assert len(guide.splitlines()) <= 30 and max(map(len, guide.splitlines())) <= 110
    for name in [*commands(), *subcommand_names()]:
        assert name.replace("_", "-") in guide
    assert (
        "Example: chrome-agent fill " in home.cli("fill", "--help").stdout == home.cli("help", "fill").stdout
    )
    assert not home.path.exists()


def test_a_flags_value_is_never_read_as_a_flag(agent, site):
    def run(*words):
        return agent.home.cli("--page", "dashes", *words)

    run("goto", site.origin + site.page("Try --help"))
    assert run("assert", "text", "--equals", "-h").returncode == 2
    assert run("assert", "text", "--contains", "--help").returncode == 0
    assert not run("assert", "nothing", "--contains", "--json").stdout.startswith("{")
    assert "--selector" in run("click", "--inspect", "-h").stdout
    run("tabs", "close")
