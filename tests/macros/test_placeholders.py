import random
import re
from urllib.parse import parse_qs, quote, quote_plus, urlsplit

import pytest

from chrome_agent.errors import Failure
from chrome_agent.macros import guards, placeholders
from chrome_agent.macros.parameters import Parameterizer


def texts(alphabet, count=500):
    chance = random.Random(5)
    return ["".join(chance.choices(alphabet, k=chance.randint(1, 9))) for _ in range(count)]


def test_any_text_comes_back_from_its_literal_form():
    for text in texts(["{{", "}}", "{", "!", "a", "{{a}}", " "], 3000):
        assert placeholders.substitute({"value": placeholders.escape_placeholders(text)}, {}) == {
            "value": text
        }


def test_a_value_stays_one_value_in_a_url_and_its_guard():
    for text in texts("a&=#?/% +é\"'(.{}"):
        filled = placeholders.substitute(
            {"url": "{{base}}/s?q={{q}}&n=1", "url_matches": "={{q}}&"}, {"base": "http://h:1", "q": text}
        )
        assert parse_qs(urlsplit(filled["url"]).query) == {"q": [text], "n": ["1"]}
        assert filled["url"].startswith("http://h:1/s?")
        assert all(re.search(filled["url_matches"], f"={form(text)}&") for form in (quote, quote_plus))


def test_a_source_becomes_value_from_and_any_other_secret_marks_its_field():
    form = {"cmd": "fill_form", "pairs": [{"value": f"{{{{{name}}}}}"} for name in "abc"]}
    filled = placeholders.substitute(form, {"a": "env:A", "b": "xy", "c": "env:C"}, {"a", "b"})
    assert filled["pairs"] == [{"value_from": "env:A"}, {"value": "xy", "secret": True}, {"value": "env:C"}]


@pytest.mark.parametrize(
    ("request_", "value"),
    [
        ({"cmd": "wait", "what": "js", "pattern": "{{a}}"}, "1"),
        ({"cmd": "debug", "condition": "name == '{{a}}'"}, "1"),
        ({"cmd": "cdp", "params": {"expression": "{{a}}"}}, "1"),
        ({"cmd": "goto", "url": "{{a}}"}, " JavaScript:go()"),
        ({"cmd": "goto", "url": "http://h/users/{{a}}/x"}, ".."),
        ({"cmd": "{{a}}"}, "close"),
        ({"cmd": "type", "text": "{{a}}"}, "env:A"),
    ],
)
def test_places_that_take_no_such_value(request_, value):
    with pytest.raises(Failure):
        placeholders.used_names(request_)
        placeholders.substitute(request_, {"a": value}, {"a"})


@pytest.mark.parametrize(
    ("key", "text", "literal", "named"),
    [
        ("value", "2", "2", "{{p}}"),
        ("name", "2", "2", "2"),
        ("url", "http://h:2/2", "2", "http://h:2/2"),
        ("url", "http://tea.org/s?q=tea", "tea", "http://tea.org/s?q={{p}}"),
        ("url", "http://h/s?q=green+tea", "green tea", "http://h/s?q={{p}}"),
        ("url", "http://h:80/login", "http://h:80", "{{p}}/login"),
        ("contains", "Ada, not Adam", "Ada", "{{p}}, not Adam"),
        ("role", "link", "link", "link"),
    ],
)
def test_where_a_literal_becomes_a_parameter(key, text, literal, named):
    assert Parameterizer({"p": literal}, {}).apply({key: text}, [])[0] == {key: named}


@pytest.mark.parametrize(
    ("path", "before", "matching", "other"),
    [
        ("/cart?x=1", "/", "/cart/#top", "/login?next=/cart"),
        ("/orders/7", "/cart", "/orders/1043", "/orders"),
        ("/step/2", "/step/1", "/step/2", "/step/1"),
        ("/teas/earl-grey/buy", "/", "/teas/sencha/buy", "/teas/sencha"),
        ("/a.html", "/", "/a.html", "/a-html"),
        ("/", "/a", "/?x", "/login"),
    ],
)
def test_a_url_guard_allows_what_varies_and_no_more(path, before, matching, other):
    pattern = guards.path_pattern(
        f"https://h{path}", f"https://h{before}", ["Earl Grey"], target_is_param=False
    )
    assert re.search(pattern, f"http://staging{matching}") and not re.search(pattern, f"https://h{other}")
