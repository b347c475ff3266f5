"""The rewriter, checked by running the original and the rewritten code in Node."""

import random

import pytest

from tests.support.analysis import SEEDS, refusal, result


def rewritten(code):
    return result("js", code, rewrite=True)


def compact(code):
    return "".join(code.split())


def string_array(entries, before="", rotation=True, result="r"):
    """An array in javascript-obfuscator's layout, whose rotation ends when the entry "77x" comes first."""
    rotate = """(function(get, goal) { const d = dec, list = get(); while (!![]) { try {
        const sum = parseInt(d(0x10)) / 0x1; if (sum === goal) break; else list['push'](list['shift']());
        } catch (e) { list['push'](list['shift']()); } } }(arr, 0x4d));"""
    return f"""function arr() {{ const a = {entries}; arr = function() {{ return a; }}; return arr(); }}
        function dec(i, k) {{ i = i - 0x10; const a = arr(); let r = a[i]; return {result}; }} {before} {rotate * rotation}"""


ENTRIES = "['one', 'two', '77x', 'three']"
FLAT = "function f() {{ var o = '{order}'.split('|'), i = 0; while (true) {{ switch (o[i++]) {{ {cases} }} break; }} }} f();"
# Code, and what its rewritten form must contain.
CHANGED = [
    ("out(0x10 * 2 + -0x1, 'a' + 'b' + 1, !![], typeof 1)", 'out(31,"ab1",true,"number")'),
    (
        "out(String.fromCharCode(104, 105), atob('aGk='), parseInt('12px'), '\\x68\\u0069')",
        'out("hi","hi",12,"hi")',
    ),
    (
        "out('\\ud83d' + '\\ude00', '\\ud83d' + 'x', -0 * 1, (1 + 2).toString())",
        'out("😀","\\ud83dx",-0,(3).toString())',
    ),
    (
        "var a = {b: 1}; out(a['b'], a?.['b'], a['b-c'], 1['toFixed'](1))",
        "out(a.b,a?.b,a['b-c'],1['toFixed'](1))",
    ),
    ("if ('a' === 'b') { var v = 1; out(0) } else { out(v) }", "out(v);varv;"),
    ("var x = 1; if (x) if (![]) out(1); else out(2); else out(3)", "if(x){out(2);}elseout(3)"),
    ("let y = 1; if (!![]) { let y = 2; out(y) } out(y)", "{lety=2;out(y);}out(y)"),
    (
        "var o = {f() { 'use strict'; return this }}; out((true ? o.f : 0)(), (1 && o.f)())",
        "(0,o.f)(),(0,o.f)()",
    ),
    ("var g = true ? function() {} : 0; out(g.name)", "(0,function(){})"),
    ("function f() { 'use ' + 'strict'; return this === undefined } out(f())", '("usestrict")'),
    ("function f() { if (false) {} 'use strict'; return this === undefined } out(f())", "{;'usestrict'"),
    ("function f(){return!![]}var a=1;out(f(),a-(0-1),a+ +1)", "returntrue"),
    (
        "function f(x) { var t = {m: function(a, b) { return a * b }, s: 'k'}; return t.m(x + 1, 2) + t.s } out(f(2))",
        '{return(x+1)*2+"k";}',
    ),
    (
        "function f(o) { var t = {}; t.c = function(g, a) { return g(a) }; var u = t; var n = 1\nu.c(o.m, n) } f({m() { 'use strict'; out(this) }})",
        "varn=1;(0,o.m)(n)",
    ),
    ("var _0x1a = ['log', 'hi']; out(_0x1a[1])", 'out("hi")'),
    (
        FLAT.format(
            order="1|0|2",
            cases="case '0': out(v); continue; case '1': var v = 5; continue; case '2': for (;;) break; return;",
        ),
        "{varv=5;out(v);for(;;)break;return;}",
    ),
    (
        string_array(ENTRIES)
        + "const e = dec; function w(a, b) { return e(b - 1, a - 5) } out(e(0x11), w('x', 0x13))",
        'out("three","one")',
    ),
    (string_array(ENTRIES, rotation=False) + "out(dec(0x11))", 'out("two")'),
    (string_array(ENTRIES) + "for (var n = 16; n < 18; n++) out(dec(n), dec(18))", 'out(dec(n),"one")'),
]
# Code that looks as if it could be simplified, what must stay in it, and what must be listed as left.
KEPT = [
    ("out(1 / 3, 1 / 0, 2n + 3n, 010 + 1, 1e21 + '')", "out(1/3,1/0,2n+3n,010+1,1e21+'')", None),
    ("function f(parseInt) { return parseInt('1') } out(f(() => 9))", "parseInt('1')", None),
    ("function f() { var t = {a: 1}; t.a++; return t.a } out(f())", "returnt.a", None),
    ("function f() { var t = {a: 1}; [t.a] = [2]; return t.a } out(f())", "returnt.a", None),
    ("function f() { var t = {a: 1}; Object.assign(t, {a: 2}); return t.a } out(f())", "returnt.a", None),
    ("function f() { var t = {a: 1}, u = t; u.a = 2; return t.a } out(f())", "returnt.a", None),
    ("function f() { var t = {a: 1}, u = {t}; u.t.a = 2; return t.a } out(f())", "returnt.a", None),
    (
        "function f() { var t = {a: 1, s: function() { this.a = 2 }}; t.s(); return t.a } out(f())",
        "returnt.a",
        None,
    ),
    ("function f() { var t = [1, 2]; t.reverse(); return t[0] } out(f())", "returnt[0]", None),
    ("function f() { var t = [, 2]; return t[0] } out(f())", "returnt[0]", None),
    ("function f() { g(); var t = {a: 1}; function g() { out(t.a) } } f()", "out(t.a)", None),
    ("function f(c) { if (c) { var t = {a: 1} } return t.a } out(f(0))", "returnt.a", None),
    ("function f() { var t = {a: out(1), a: 2}; } f()", "out(1)", None),
    ("function f() { var t = {}; t.a = out(1), t.a = 2; } f()", "out(1)", None),
    ("function f(t) { var t = {a: 1}; arguments[0] = {a: 2}; return t.a } out(f(0))", "returnt.a", None),
    ("function f() { var t = {a: 1}; { function t() {} } return t.a } out(f())", "returnt.a", None),
    (
        "function f() { var t = {a: 1}; \\u0074.a = 2; return t.a } out(f())",
        "returnt.a",
        "variables around it",
    ),
    (
        "function f() { var t = {a: 1}; eval('t.a = 2'); return t.a } out(f())",
        "returnt.a",
        "variables around it",
    ),
    (
        "function f() { var t = {a: 1}; with ({t: {a: 2}}) return t.a } out(f())",
        "returnt.a",
        "variables around it",
    ),
    ("var settings = {debug: false}; if (settings.debug) out(1)", "if(settings.debug)", None),
    (
        "var _0x1b = {a: function(x, y) { return x && y }}; _0x1b.a(0, out(1))",
        "_0x1b.a(0,out(1))",
        "wrapped operator",
    ),
    ("if (false) { function g() {} } out(g)", "functiong", "dead branch"),
    (
        "function k() { return {x: Array} } out(new (k()).x(2), (null?.a)?.b, (2 ** 2) ** 3, (null ?? 0) || out)",
        "new(k()).x(2)",
        None,
    ),
    ("var a = null; out((a?.b).c)", "(a?.b).c", None),
    ("for (var i = ('a' in {}); out(i), false;); out((() => ({}).x)())", "('a'in{})", None),
    (
        FLAT.format(order="0|1", cases="case '0': out(0); case '1': out(1); continue;"),
        "switch",
        "flattened switch",
    ),
    (
        FLAT.format(order="0|1", cases="case '0': if (out) break; continue; case '1': out(1); continue;"),
        "switch",
        "flattened switch",
    ),
    (
        FLAT.format(order="0|1", cases="case '0': i++; continue; case '1': out(1); continue;"),
        "switch",
        "flattened switch",
    ),
    (string_array(ENTRIES, before="out(dec(0x10));") + "out(dec(0x10))", "out(dec(16))", "string array"),
    (
        string_array(ENTRIES, before="var early = dec(0x10);") + "out(early, dec(0x10))",
        "early=dec(16)",
        "string array",
    ),
    (string_array(ENTRIES, result="r + '!'") + "out(dec(0x11))", "out(dec(17))", "string array"),
    (string_array(ENTRIES) + "arr().reverse(); out(dec(0x11))", "out(dec(17))", "string array"),
    (string_array(ENTRIES) + "dec = () => 1; out(dec(0x11))", "out(dec(17))", "string array"),
]


@pytest.mark.parametrize(("code", "expected"), CHANGED)
def test_what_is_proven_is_changed(code, expected):
    assert expected in compact(rewritten(code)["code"])


@pytest.mark.parametrize(("code", "kept", "left"), KEPT)
def test_what_is_not_proven_is_kept_and_listed(code, kept, left):
    found = rewritten(code)
    assert kept in compact(found["code"])
    assert {each["what"] for each in found["left"]} == ({left} if left else set())


def test_every_case_does_what_it_did(run_scripts):
    originals = [case[0] for case in CHANGED + KEPT]
    before, after = run_scripts(originals), run_scripts([rewritten(code)["code"] for code in originals])
    assert "threw SyntaxError" not in str(before)
    assert dict(zip(originals, after, strict=True)) == dict(zip(originals, before, strict=True))


def test_what_is_left_has_its_place_in_the_new_code():
    found = rewritten(string_array(ENTRIES) + "/* é */ for (var n = 16; n < 18; n++) out('é', dec(n))")
    [left] = found["left"]
    line, column = map(int, left["at"].split(":"))
    assert found["code"].splitlines()[line - 1][column - 1 :].startswith("dec(n)")


def test_a_script_with_a_syntax_error_is_not_rewritten():
    error = refusal("js", "let a = 1;\nf(a;", rewrite=True)
    assert "offset 14" in error.error and "`)`" in error.error


def random_expression(rng, depth):
    if depth == 0 or rng.random() < 0.15:
        return rng.choice(
            "0 1 2 7 31 33 0x7fffffff 4294967296 0.1 2.5 1e21 1e-7 9007199254740993 '' '0' '12' '0x1f' 'a' 'B' '😀' "  # noqa: SIM905
            "'\\uffff' '1.50' true false null [] x y f(x) o.p".split()
        )
    a, b, c = (random_expression(rng, depth - 1) for _ in range(3))
    sign = rng.choice("+ + - * / % ** & | ^ << >> >>> < <= > >= == != === !== && || ?? ,".split())  # noqa: SIM905
    prefix = rng.choice(["-", "+", "!", "~", "typeof", "void"])
    forms = [f"(({a}) {sign} ({b}))"] * 4 + [
        f"({prefix} {a})",
        f"({a} ? {b} : {c})",
        f"t.sub({a}, {b})",
        f"t.or({a}, {b})",
    ]
    return rng.choice([*forms, f"parseInt({a})", f"t.call(f, {a})"])


@pytest.mark.parametrize("seed", SEEDS)
def test_random_expressions_keep_their_values_and_effects(run_scripts, seed):
    rng = random.Random(seed)
    lines = "\n".join(
        f"out({random_expression(rng, rng.randint(1, 4))})" for _ in range(400 if seed else 120)
    )
    code = f"""(function(x, y, o) {{ function f(v) {{ out('f', v); return v }}
        var t = {{sub: function(a, b) {{ return a - b }}, or: function(a, b) {{ return a || b }}, call: function(g, a) {{ return g(a) }}}};
        {lines} }})(3, 'y', {{p: -1}})"""
    found = rewritten(code)
    before, after = run_scripts([code, found["code"]])
    assert found["changes"]["constants folded"] > 20 and not found["left"] and "threw" not in before[-1]
    assert after == before
