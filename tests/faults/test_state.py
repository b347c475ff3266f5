"""A state folder that is damaged, full or fought over."""

import errno
import os
import shutil
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.agent import eventually
from tests.support.browsers import ALONE, record
from tests.support.faults import Bench


def ours(home):
    """Everything in the state folder but Chrome's own profile."""
    return [path for path in home.path.rglob("*") if "chrome" not in path.relative_to(home.path).parts[2:3]]


@pytest.mark.slow
def test_a_stale_lock_is_cleared_and_damaged_or_lost_bookkeeping_is_rebuilt(home, site):
    folder = home.path / "profiles/default"
    (folder / "chrome").mkdir(parents=True)
    (folder / "chrome/SingletonLock").symlink_to("another-host-4242")
    (folder / "chrome/DevToolsActivePort").write_text("not a port")
    assert home.json("goto", site.origin + site.page("<title>Kept</title>"), env=ALONE)["ok"]
    pid = record(home)["pid"]
    for junk in (b"", b'{"version":1,"endp', b"\xff\x00\x01", b"[]"):
        for name in ("browser.json", "pages/default/page.json", "pages/default/lease.json"):
            (folder / name).write_bytes(junk)
        assert home.json("eval", "document.title", env=ALONE).get("result") == "Kept", junk
    (folder / "browser.json").unlink()
    shutil.rmtree(folder / "pages")
    assert home.json("eval", "document.title", env=ALONE)["result"] == "Kept"
    assert record(home)["pid"] == pid


def test_a_full_disk(home, site, monkeypatch):
    monkeypatch.setenv("CHROME_AGENT_HOME", str(home.path))

    def full(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    async def scenario(bench):
        await bench.must(
            "goto",
            url=site.origin
            + site.page(
                "<button onclick='this.after(...Array.from({length: 300}, () => new Option(`x`)))'>Go</button>"
            ),
        )
        await bench.must("screenshot", filename="kept.png")
        kept = (home.path / "tmp/kept.png").read_bytes()
        with monkeypatch.context() as patch:
            patch.setattr(os, "replace", full)
            clicked = await bench.must("click", selector="button")
            assert clicked["verdict"] == "changed" and "No space" in str(clicked["warnings"])
            refusal = await bench.send("screenshot", filename="kept.png")
            assert refusal["code"] == "io" and "No space" in refusal["error"]
        assert (home.path / "tmp/kept.png").read_bytes() == kept and not list(home.path.rglob("*.part"))
        assert "warnings" not in await bench.must("inspect")

    Bench(monkeypatch, "default").play(scenario)


@pytest.mark.parametrize("count", [6, pytest.param(20, marks=pytest.mark.slow)])
@pytest.mark.slow
def test_cold_starts_at_once(home, site, count):
    urls = {f"p{n}": site.origin + site.page(f"Page {n}") for n in range(count)}

    def start(n):
        return home.json(
            "goto", urls[f"p{n}"], "--page", f"p{n}", "--timeout", "90", env=ALONE if n % 2 else None
        )

    with ThreadPoolExecutor(count) as pool:
        assert [reply.get("url", reply) for reply in pool.map(start, range(count))] == list(urls.values())
    (running,) = home.json("status")["browsers"]
    assert {page["name"]: page["url"] for page in running["pages"]} == urls
    lines = [" ".join(process.cmdline()) for process in home.processes()]
    assert sum("--remote-debugging-" in line and "--type=" not in line for line in lines) == 1
    home.cli("close")
    eventually(lambda: not home.processes())


def test_the_state_folder_is_private_and_holds_no_secret(home, site, tmp_path):
    secret = "pl4nted s3cret"
    done = site.page(
        "<script>document.title = document.body = new URLSearchParams(location.search).get('p')</script>"
    )
    url = site.origin + site.page(
        f"<form action={done}><input name=p type=password oninput='console.log(value); document.title = value'></form>"
    )
    umask = os.umask(0)
    try:
        agent = home.pipe(site, "--record", str(home.path / "tmp" / "recording.jsonl"), "--page", "piped")
        agent.goto(url=url)
        agent.fill(selector="input", value=secret)
        agent.press(key="Enter")
        agent.send("fill", selector="#none", value=secret, secret=True)
        agent.close()
        for words in (
            ["goto", url],
            ["type", secret, "--selector", "input"],
            ["press", "Enter"],
            ["screenshot"],
            ["pdf"],
            ["status"],
        ):
            assert home.cli(*words).returncode == 0
    finally:
        os.umask(umask)
    for path in [home.path, *ours(home)]:
        assert stat.S_IMODE(path.lstat().st_mode) & 0o077 == 0, path
        # Pictures can give a secret away.
        if path.is_file() and path.suffix not in (".png", ".pdf"):
            assert b"s3cret" not in path.read_bytes(), path
