import random
from pathlib import Path

import pytest

from chrome_agent.browser.profile import Profile
from chrome_agent.errors import Failure
from chrome_agent.policy import origins, policy_file
from chrome_agent.policy.rules import NONE, parse_policy
from chrome_agent.store.files import write_private
from tests.support.paths import SAMPLES

BASE = Path("/base")


@pytest.mark.parametrize(
    ("pattern", "inside", "outside"),
    [
        (
            "https://example.com",
            "https://example.com/a https://EXAMPLE.com:443 https://example.com./ wss://example.com/s "
            "https://u:p@example.com https://ex%61mple.com blob:https://example.com/1 https:\\\\example.com",
            "http://example.com https://example.com:8443 https://www.example.com https://example.com.evil.test "
            "https://example.com@evil.test https://evil.test\\@example.com https://evil.test#@example.com",
        ),
        ("Example.com/", "http://example.com:81 https://example.com", "https://notexample.com"),
        (
            "*.example.com",
            "https://a.example.com http://a.b.example.com:1",
            "https://example.com https://aexample.com",
        ),
        (
            "localhost:3000",
            "http://localhost:3000 https://localhost:3000",
            "http://localhost http://127.0.0.1:3000",
        ),
        ("http://localhost:*", "http://localhost:1 ws://localhost", "https://localhost"),
        (
            "127.0.0.1",
            "http://2130706433 http://0x7f.1 http://[::ffff:7f00:1]",
            "http://127.0.0.2 http://[::1]",
        ),
        ("[::1]:8", "http://[0:0::1]:8", "http://[::1]:9"),
        ("bücher.example", "https://xn--bcher-kva.example https://BÜCHER.example", "https://bucher.example"),
        ("faß.test", "https://faß.test https://xn--fa-hia.test https://fa%C3%9F.test", "https://fass.test"),
        ("fass.test", "https://FASS.test", "https://faß.test https://xn--fa-hia.test"),
        ("*.☃.test", "https://a_b.xn--n3h.test https://a_b.☃.test", "https://☃.test"),
        ("a.test, b.test", "http://a.test http://b.test", "http://c.test http://*.test"),
    ],
)
def test_what_a_pattern_covers(pattern, inside, outside):
    allow, deny = parse_policy(BASE, allow_origin=[pattern]), parse_policy(BASE, deny_origin=[pattern])
    for url in inside.split():
        assert not allow.refuses_page(url) and deny.refuses_page(url).rule == "deny-origin", url
    for url in outside.split():
        assert allow.refuses_page(url).rule == "allow-origin" and not deny.refuses_page(url), url


@pytest.mark.parametrize(
    "text",
    [
        "",
        "example.com/admin",
        "ftp://a.test",
        "a.*.test",
        "*example.com",
        "a.test:0",
        "a.test:65536",
        "a b",
        "u@a.test",
        "a\ufffd.test",
        "a／b.test",
    ],
)
def test_a_pattern_that_would_not_mean_what_it_says_is_refused(text):
    with pytest.raises(Failure, match="is not an origin"):
        origins.parse(text)


def test_two_policies_together_allow_exactly_what_both_allow():
    chance = random.Random(6)
    hosts = ["a.test", "x.a.test", "y.x.a.test", "b.test"]
    patterns = [
        scheme + host + port
        for scheme in ("", "http://", "https://")
        for host in [*hosts, "*", "*.a.test", "*.x.a.test"]
        for port in ("", ":80", ":81", ":*")
    ]
    folders = ["/base", "/base/a", "/base/a/b", "/base/ab", "/other"]
    urls = [f"{s}://{h}{p}/" for s in ("http", "https") for h in hosts for p in ("", ":80", ":81")]

    def some(pool):
        return chance.choice([None, chance.sample(pool, chance.randrange(4))])

    def any_policy():
        return parse_policy(
            BASE,
            allow_origin=some(patterns),
            deny_origin=some(patterns),
            no_eval=chance.random() < 0.2,
            files_root=some(folders),
        )

    for _ in range(300):
        a, b = any_policy(), any_policy()
        both = a & b
        assert both == b & a == both & a == both & NONE
        for url in [*urls, "data:,x"]:
            assert bool(both.refuses_page(url)) == bool(a.refuses_page(url) or b.refuses_page(url))
        for path in (Path(folder, "f") for folder in folders):
            assert bool(both.refuses_path(path)) == bool(a.refuses_path(path) or b.refuses_path(path))


def test_the_kept_sample_opens():
    profile = Profile("sample")
    write_private(policy_file.path(profile), (SAMPLES / "policy-v1.json").read_bytes())
    assert policy_file.load(profile) == parse_policy(
        BASE,
        allow_origin=["*.example.com"],
        deny_origin=["https://admin.example.com"],
        no_eval=True,
        files_root=["."],
    )


def test_a_folder_that_the_system_cannot_spell_is_refused():
    with pytest.raises(Failure, match="encoding for file names"):
        parse_policy(BASE, files_root=["caf\ud800"])
