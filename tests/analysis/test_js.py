import pytest

from tests.support.analysis import findings, refusal, result

APP = """import {sign as signer} from "./sign.js";
const API = "https://shop.example/api", CART = "cart";
let token = localStorage.getItem("token");
function url(path) { return API + path; }
function headers() { return {auth: signer(token)}; }
const load = async (id) => fetch(`${API}/items/${id}`, {method: "POST", headers: headers()});
function unrelated(url) { return url; }
class Cart { save(items) { window.sessionStorage.setItem(CART, this.pack(items)); } pack(items) { return url(items); } }
function show(html) { document.body.innerHTML = html; document.body.innerHTML = "<p>"; }
function route() { const name = decodeURIComponent(location.hash); show("é<b>" + name); token = null; }
xhr.open("put", "/v1/orders/".concat(order)); cache.get("key"); client.delete("/users/" + id); import("./lazy.js");
document.cookie = "theme=" + theme; new WebSocket("wss://shop.example/feed"); // fetch("/in-a-comment")
"""


def without_places(entries):
    return [tuple(value for key, value in each.items() if key != "at") for each in entries]


def test_the_outline():
    found = result("js", APP)
    assert [each["name"] for each in found["functions"]] == [
        "url",
        "headers",
        "load",
        "unrelated",
        "save",
        "pack",
        "show",
        "route",
    ]
    assert without_places(found["imports"]) == [("./sign.js", "import"), ("./lazy.js", "import()")]
    assert without_places(found["endpoints"]) == [
        ("https://shop.example/api", "string"),
        ("POST", "https://shop.example/api/items/${id}", "fetch"),
        ("PUT", "/v1/orders/${order}", "XMLHttpRequest"),
        ("DELETE", "/users/${id}", "client.delete"),
        ("wss://shop.example/feed", "WebSocket"),
    ]
    assert without_places(found["storage"]) == [
        ("localStorage", "token", "read"),
        ("sessionStorage", "cart", "write"),
        ("cookie", "theme", "write"),
    ]


def test_a_cut_outline_keeps_the_largest_functions_and_says_so():
    found = findings("js", APP, limit=2, whole=False)
    assert [each["name"] for each in found.result["functions"]] == ["show", "route"]
    assert found.truncated["functions"] == 8 and found.truncated["endpoints"] == 5


@pytest.mark.parametrize(
    "saved", [APP.encode("utf-16"), APP.encode("utf-8-sig"), APP.replace("\n", "\r\n").encode()]
)
def test_a_script_as_windows_saves_it(saved):
    assert result("js", saved) == result("js", APP)


def test_places_count_characters_in_a_long_line():
    code = "'" + "é😀" * 9000 + "';function far(){}"
    assert result("js", code)["functions"][0]["at"] == "1:18004"
    assert result("js", code, function="1:18004")["function"]["name"] == "far"
    assert result("js", code, pattern="function $F(){}")["matches"][0]["at"] == "1:18004"


def test_search():
    [match] = result("js", APP, pattern="fetch($URL, $$$REST)")["matches"]
    assert (match["at"], match["$URL"]) == ("6:28", "`${API}/items/${id}`") and match["$REST"].startswith(
        "{method"
    )
    assert (
        refusal("js", APP, pattern="fetch(((").code
        == refusal("js", APP, pattern="a; b").code
        == "bad_request"
    )


def test_a_function_comes_with_what_it_reaches_and_nothing_else():
    found = result("js", APP, function="load")
    assert {each["name"] for each in found["uses"]} == {"API", "headers", "token"}
    assert {each["name"]: each["why"] for each in found["outside"]} == {
        "signer": 'imported from "./sign.js"',
        "token": "assigned elsewhere",
    }
    assert found["globals"] == ["fetch", "localStorage"]
    assert {each["name"] for each in result("js", APP, function="save")["uses"]} == {
        "pack",
        "CART",
        "url",
        "API",
    }
    assert "uses" not in result("js", APP, function="unrelated")


def test_an_extracted_function_runs_alone(run_scripts):
    code = "(function(){var k=3,no=boom();function even(n){return n?odd(n-1):k}function odd(n){return n?even(n-1):-k}})()"
    assert run_scripts([result("js", code, function="even")["code"] + "out(even(5))"]) == [["[ -3 ]"]]


def test_a_name_that_is_missing_or_ambiguous():
    assert refusal("js", APP, function="nope").code == refusal("js", APP, function="99:1").code == "not_found"
    error = refusal("js", APP, origin="url")
    assert error.code == "ambiguous" and "4:10, 7:20" in error.hint


@pytest.mark.parametrize(
    ("code", "name", "sources"),
    [
        (APP, "html", ['literal "é<b>"', "global decodeURIComponent", "global location.hash"]),
        (APP, "token", ["global localStorage.getItem", 'literal "token"', "literal null"]),
        ("var o = {a: 1, b: 2}; o.a = seed; var v = o.a", "v", ["literal 1", "global seed"]),
        ("function f(a, b = 4) { return b } var v = f(1, 2)", "v", ["literal 4", "literal 2"]),
        ("class A { constructor() { this.k = name } m() { const v = this.k } }", "v", ["global name"]),
        ("var v = w, w = v; const {x} = config; v += x", "v", ["global config"]),
        ("export function f(v) {}", "v", ["unknown v"]),
    ],
)
def test_where_a_value_comes_from(code, name, sources):
    assert result("js", code, origin=name)["sources"] == sources


def test_signs():
    code = """el.innerHTML = a; el.innerHTML = "<p>"; el["outerHTML"] = a; eval(a); eval("1"); new Function(a); document.write(a);
        file.write(a); location.href = a; link.href = a; location.replace(a); window.location.replace(a); s.replace(a, b);
        setTimeout("f(" + a, 1); setTimeout(f, 1); top.postMessage(a, "*"); top.postMessage(a, origin);
        h = [-680876936, 0x428a2f98, "1518500249"]; crypto.subtle.digest(a); debugger; // eval(a)"""
    found = {
        group: [each["sign"] for each in signs] for group, signs in result("js", code, signs=True).items()
    }
    assert found == {
        "sinks": [
            "innerHTML",
            "outerHTML",
            "eval",
            "Function",
            "document.write",
            *["navigation"] * 3,
            "setTimeout with text",
            "postMessage to any origin",
        ],
        "crypto": ["MD5", "SHA-2", "Web Crypto"],
        "obfuscation": ["debugger statement"],
    }


def test_a_syntax_error_is_a_warning_for_an_outline():
    found = findings("js", "function ok() {}\nlet = = 1;")
    assert found.result["functions"][0]["name"] == "ok" and "(at 2:" in found.warnings[0]


def test_what_is_not_a_script_is_refused():
    assert refusal("js", b"var a = '\xff'").evidence == {"offset": 9}
    assert refusal("js", "[" * 10_001).code == "too_large"


def test_a_table_that_other_code_fills_is_named():
    code = "var a = [], b = new Map, c = [1], d = {}; a[0] = 1; b.set(1, 2); c.join(); function f() { d.x = 1; return [a, b, c] }"
    outside = result("js", code, function="f")["outside"]
    assert {each["name"]: each["why"] for each in outside} == dict.fromkeys("ab", "filled elsewhere")
