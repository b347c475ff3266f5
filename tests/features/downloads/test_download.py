"""download, and the files that other commands set off."""

import socket
import threading
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support.agent import eventually, verdict
from tests.support.browsers import ALONE, browser

DATA = bytes(range(256)) * 9000
STRICT = {"Content-Security-Policy": "default-src 'none'"}


def attachment(site, name, data=b"a,b"):
    return site.file(data, "text/csv", headers={"Content-Disposition": f'attachment; filename="{name}"'})


def saved(reply):
    path = Path(reply["path"])
    assert reply["downloaded"] and not path.is_symlink() and path.stat().st_mode & 0o777 == 0o600
    assert reply["bytes"] == path.stat().st_size
    return path.read_bytes()


def leftovers(agent, stem):
    return [*agent.home.path.glob("incoming/*"), *agent.home.path.glob(f"tmp/{stem}*")]


@pytest.fixture
def trickle():
    """A server that sends part of a file. `end(True)` sends the rest, and `end(False)` hangs up."""
    listener, ended, whole = socket.create_server(("127.0.0.1", 0)), threading.Event(), []

    def answer(connection):
        with connection, suppress(OSError):
            if b"/slow" not in connection.recv(65536):
                connection.sendall(
                    b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n<a href=/slow.bin>Get</a>"
                )
                return
            head = b"HTTP/1.1 200 OK\r\nContent-Type: application/zip\r\nTransfer-Encoding: chunked\r\n\r\n"
            connection.sendall(head + b"%x\r\n%s\r\n" % (len(DATA), DATA))
            ended.wait(120)
            connection.sendall(b"0\r\n\r\n" if whole else b"")

    def serve():
        with suppress(OSError):
            while True:
                threading.Thread(target=answer, args=[listener.accept()[0]], daemon=True).start()

    def end(complete):
        whole.extend([True] * complete)
        ended.set()

    threading.Thread(target=serve, daemon=True).start()
    yield f"http://127.0.0.1:{listener.getsockname()[1]}", end
    ended.set()
    listener.close()


@pytest.mark.parametrize("road", ["own", "other", "redirect", "strict"])
def test_by_url_with_cookies_and_the_page_stays(agent, site, road):
    path = site.file(DATA, "text/html", f"/files/{road}.html")
    agent.goto(url=site.other + "/?body=x&header=Set-Cookie:who=ada")
    agent.goto(
        url=site.origin + site.page("<button>Stay</button>", headers=STRICT if road == "strict" else None)
    )
    agent.js(
        "document.cookie = 'who=ada; path=/'; onbeforeunload = event => event.preventDefault(); window.same = true"
    )
    agent.click(selector="button")
    url = {"other": site.other + path, "redirect": f"/go?to={site.other}{path}"}.get(road, path)
    reply = agent.download(url=url, dialog="dismiss")
    assert saved(reply) == DATA and len(str(reply)) < 600
    assert (reply["via"], reply["mime"], reply["suggested_filename"]) == (
        "fetch",
        "text/html",
        f"{road}.html",
    )
    assert "who=ada" in [each for each in site.seen if each["path"] == path][-1]["headers"]["Cookie"]
    assert agent.js("onbeforeunload = null, same")


def test_blob_and_data_urls(agent):
    agent.open("Hello")
    assert saved(agent.download(url=agent.js("URL.createObjectURL(new Blob(['made']))"))) == b"made"
    assert saved(agent.download(url="data:text/plain;base64,aGk=")) == b"hi"
    agent.refused("download", "bad_request", url="javascript:1")


@pytest.mark.parametrize("origin", ["origin", "other"])
def test_an_error_page_is_no_file(agent, site, origin):
    here = agent.open("Hello")["url"]
    reply = agent.refused(
        "download", "navigation_failed", url=f"{getattr(site, origin)}/gone?status=404&body=No"
    )
    assert (reply["downloaded"], reply["http_status"], agent.js("location.href")) == (False, 404, here)


@pytest.mark.parametrize(
    "html",
    [
        "<a id=t href=$FILE>Get</a>",
        "<a id=t href=$FILE target=_blank>Get</a>",
        "<button id=t onclick=\"setTimeout(() => location = '$FILE', 1300)\">Get</button>",
        "<button id=t onclick=\"Object.assign(document.createElement('a'), {download: 'r.csv', href: window.URL.createObjectURL(new Blob(['a,b']))}).click()\">Get</button>",
    ],
    ids=["link", "new-tab", "later", "blob"],
)
def test_by_click(agent, site, tmp_path, html):
    agent.open(html.replace("$FILE", attachment(site, "r.csv")))
    reply = agent.download(selector="#t", out=str(tmp_path / "new" / "out.csv"))
    assert saved(reply) == b"a,b" and reply["path"] == str(tmp_path / "new" / "out.csv")
    assert verdict(reply) == ("changed", "download_started", "proceed")
    assert (reply["via"], reply["suggested_filename"], leftovers(agent, "r.csv")) == ("click", "r.csv", [])


def test_by_click_in_a_cross_site_frame(agent, site):
    inner = site.page(f"<a href={attachment(site, 'framed.csv')}>Get</a>")
    agent.open(f"<iframe src=$OTHER{inner}></iframe>")
    assert saved(agent.download(selector="a", frame="iframe")) == b"a,b"


def test_a_click_that_brings_no_file(agent):
    agent.open(
        "<button onclick='this.textContent = 1'>Get</button><a href=/gone?status=404 download>Gone</a>"
    )
    for selector in ("button", "a"):
        reply = agent.download(selector=selector, timeout=3)
        assert (reply["downloaded"], reply["next"], reply.get("path")) == (False, "confirm", None)


def test_a_servers_name_neither_leaves_the_folder_nor_overwrites(agent, site):
    first, second = (attachment(site, "../../twice.csv", data) for data in (b"1", b"2"))
    agent.open(f"<a href={first}>Get</a>")
    replies = [agent.download(selector="a"), agent.download(url=second), agent.download(url=first)]
    assert [saved(reply) for reply in replies] == [b"1", b"2", b"1"]
    assert {Path(reply["path"]).parent for reply in replies} == {agent.home.path / "tmp"}


@pytest.mark.parametrize("road", ["click", "own", "other"])
@pytest.mark.parametrize("fault", ["too-large", "broken"])
def test_only_a_whole_file_is_kept(agent, trickle, road, fault):
    origin, end = trickle
    agent.open("Elsewhere") if road == "other" else agent.goto(url=origin)
    if fault == "broken":
        end(False)
    target = {"selector": "a"} if road == "click" else {"url": f"{origin}/slow.bin"}
    reply = agent.send("download", **target, max_bytes=1000 if fault == "too-large" else None)
    assert reply["downloaded"] is False and "path" not in reply
    if road == "click":
        assert verdict(reply) == ("changed", "request_failed", "confirm")
    else:
        assert reply["code"] == ("too_large" if fault == "too-large" else "navigation_failed")
    eventually(lambda: not leftovers(agent, "slow"))


def test_a_place_that_cannot_be_written_is_refused_before_the_click(agent, tmp_path):
    (tmp_path / "file").touch()
    agent.open("<button onclick='clicked = true'>Get</button>")
    agent.refused("download", "io", selector="button", out=str(tmp_path / "file" / "out"))
    agent.refused("download", "bad_request", selector="button", url="/x")
    assert agent.js("window.clicked") is None


def test_click_and_goto_say_where_the_file_is_going(agent, site):
    url = site.origin + attachment(site, "plain.csv")
    agent.open(f"<a href={url}>Get</a>")
    paths = [Path(reply["download"]["path"]) for reply in (agent.click(selector="a"), agent.goto(url=url))]
    assert paths == [agent.home.path / "tmp" / name for name in ("plain.csv", "plain-2.csv")]
    eventually(lambda: not any(path.is_symlink() for path in paths))
    assert [(path.read_bytes(), path.stat().st_mode & 0o777) for path in paths] == [(b"a,b", 0o600)] * 2


@pytest.mark.slow
def test_files_arrive_with_no_engine_running(home, site, trickle, tmp_path):
    origin, end = trickle
    env = {"HOME": str(tmp_path), "CHROME_AGENT_RESIDENT": "0"}
    home.json("goto", origin, env=env)
    path = Path(home.json("click", "--selector", "a", env=env)["download"]["path"])
    assert not path.exists()
    end(True)
    eventually(path.exists)
    url = site.origin + attachment(site, "unwatched.csv") + "?hold=unwatched"
    home.json("eval", f"void setTimeout(() => location = '{url}', 500)", env=env)
    assert path.read_bytes() == DATA and not path.is_symlink()
    site.release("unwatched")
    eventually((home.path / "tmp" / "unwatched.csv").exists)
    assert not list(tmp_path.glob("Downloads/*"))


@pytest.mark.slow
def test_an_attached_browser_lends_its_downloads_only_to_download(home, site):
    home.use_port()
    home.json("goto", "about:blank", env={"CHROME_AGENT_RESIDENT": "0"})
    port = (home.path / "profiles/default/chrome/DevToolsActivePort").read_text().split()[0]
    guest = home.pipe(site, "--browser", "guest", "--connect", f"http://127.0.0.1:{port}")
    guest.open(f"<a href={attachment(site, 'lent.csv')}>Get</a>")
    assert saved(guest.download(selector="a")) == b"a,b"
    assert "path" not in guest.click(selector="a")["download"]
    eventually((home.path / "tmp" / "lent (1).csv").exists)


@pytest.mark.slow
def test_a_browser_that_dies_during_a_download_is_named_and_close_clears_up(home, site, trickle):
    origin, end = trickle
    agent, other = home.pipe(site), home.pipe(site, "--browser", "other")
    for each in (agent, other):
        each.goto(url=origin)
    spared = Path(other.click(selector="a")["download"]["path"])
    agent.write("download", selector="a", timeout=100)
    eventually(lambda: len(list(home.path.glob("incoming/*.crdownload"))) == 2)
    # By the time of this answer the click has settled, and the command waits only for the file.
    assert home.json("status", env=ALONE)["ok"]
    browser(home).kill()
    assert agent.receive()["code"] == "browser_unavailable"
    agent.send("close")
    assert len(list(home.path.glob("incoming/*"))) == 1 and list(home.path.glob("tmp/slow*")) == [spared]
    end(True)
    eventually(spared.is_file)


@pytest.mark.slow
def test_close_leaves_no_part_of_a_running_download(home, site, trickle):
    agent = home.pipe(site)
    agent.goto(url=trickle[0])
    agent.click(selector="a")
    eventually(lambda: list(home.path.glob("incoming/*.crdownload")))
    agent.close()
    browser(home).kill()
    home.cli("close")
    assert leftovers(agent, "slow") == []
