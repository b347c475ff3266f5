import random
import subprocess
import sys

import pytest

from chrome_agent.urls import ascii_host, hostname, same_site


@pytest.mark.parametrize(
    ("url", "host"),
    [
        ("https://me:pw@Example.COM:8443/a", "example.com"),
        ("https://faß.de", "xn--fa-hia.de"),
        ("https://BÜCHER。de", "xn--bcher-kva.de"),
        ("https://a_b.☃.net", "a_b.xn--n3h.net"),
        ("https://ｅxam\u00adple.com", "example.com"),
        ("http://[::1]:80/", "::1"),
        ("https://a\ufffd.test", ""),
        ("http://[", ""),
        ("about:blank", ""),
    ],
)
def test_the_host_of_a_url(url, host):
    assert hostname(url) == host


def test_hosts_are_spelled_as_chrome_spells_them(agent):
    dice = random.Random(46)
    letters = [*"aZ9_-ßẞςΣσüÜİıǅﬁＡ日☃💩\u00ad", "e\u0301", "कि", "क्\u200dष", ".a", "。b"]
    hosts = ["a" + "".join(dice.choices(letters, k=dice.randrange(1, 6))) + ".test" for _ in range(500)]
    agent.open("<p>Hosts")
    spelled = agent.js(f"{hosts}.map((host) => new URL(`http://${{host}}`).hostname)")
    assert [hostname(f"http://{host}") for host in hosts] == spelled
    assert [ascii_host(host) for host in spelled] == spelled


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("example.com", "api.example.com:8443", True),
        ("example.com.", "api.example.com", True),
        ("example.com", "example.org", False),
        ("a.github.io", "b.github.io", False),
        ("a.github.io", "api.a.github.io", True),
        ("github.io", "a.github.io", False),
        ("a.co.uk", "b.co.uk", False),
        ("www.a.co.uk", "api.a.co.uk", True),
        ("www.go.de", "api.go.de", True),
        ("a.公司.cn", "b.公司.cn", False),
        ("bücher.de", "api.xn--bcher-kva.de", True),
        ("faß.de", "fass.de", False),
        ("www.shop.test", "api.shop.test", True),
        ("localhost:1", "localhost:2", True),
        ("a.localhost", "b.localhost", False),
        ("10.0.0.1", "10.1.0.1", False),
        ("[::1]", "[::2]", False),
    ],
)
def test_same_site(one, other, same):
    assert same_site(f"https://{one}/", f"http://{other}/a") is same
    assert same_site(f"https://{other}/", f"http://{one}/a") is same


def test_ordinary_verdicts_load_neither_library():
    script = """
import sys
from chrome_agent.verdict.evidence import RequestInfo
from chrome_agent.verdict.rules import request_failed

for host, status in (("api.example.com", 200), ("www.example.com", 500), ("ads.example.org", 404)):
    request = RequestInfo(url=f"https://{host}/", method="GET", status=status, outcome="done")
    assert request_failed(request, "https://www.example.com/") == (status == 500)
assert not {"idna", "publicsuffixlist"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
