"""read, navigate_and_read, schemas, and extract beyond a single view."""

import csv
import hashlib
import io
import json
from pathlib import Path

import pytest

import chrome_agent

FILLER = "<p>The moon pulls the sea, and twice a day the harbour fills and empties again.</p>" * 8
ARTICLE = f"""<title>On tides</title><meta name=author content="Ada Byron"><style>.off {{display: none}}</style>
<nav><a href=/>Front page</a></nav><article><h1>On tides</h1>{FILLER}<p class=off>Unseen words
<h2>Springs</h2><p>See <a href="/t(1)">the <b>tables</b></a> for 2 * 3 and <code>a_b</code>.<p>1. Not a list
<ol><li>Ebb<ul><li>Slack</ul><li>Flood</ol><pre><code class=language-py>if x:\n    y()</code></pre>
<table><tr><th>Port<th>Height<tr><td>A|B<td>4 m</table><blockquote><p>Time and tide</blockquote>
<x-note><template shadowrootmode=open><p>From a shadow root, <slot></slot></p></template>slotted in.</x-note>
</article><footer>Cookie settings</footer>"""
ROW = "(i) => `<div class=row style='height: 100px'><a href=/r/${i}>Record ${i}</a> <span>Note ${i}</span></div>`"


def titles(reply):
    return [item["title"] for item in reply["items"]]


def rows(numbers):
    return "".join(f"<li><a href=/r/{i}>Record {i}</a><p>Note {i}</p>" for i in numbers)


def test_readability_is_the_release_file():
    folder = Path(chrome_agent.__file__).parent / "injected/vendor/readability"
    digest = hashlib.sha256((folder / "Readability.js").read_bytes()).hexdigest()
    assert digest == json.loads((folder / "release.json").read_text())["sha256"]


def test_read_gives_what_is_shown_and_leaves_the_page_alone(agent):
    agent.open(ARTICLE)
    before = agent.js("document.documentElement.outerHTML")
    reply = agent.read()
    assert (reply["title"], reply["byline"]) == ("On tides", "Ada Byron")
    assert "again.\n\nThe moon" in reply["text"] and "From a shadow root, slotted in." in reply["text"]
    assert not any(each in reply["text"] for each in ("Front page", "Cookie", "Unseen"))
    assert "<h2>Springs</h2>" in agent.read(html=True)["content"]
    assert agent.js("[document.documentElement.outerHTML, typeof Readability]") == [before, "undefined"]
    cut = agent.read(truncate=20)
    assert (cut["text"], cut["fullLength"]) == (reply["text"][:20], len(reply["text"]))


def test_markdown(agent, site):
    agent.open(ARTICLE)
    assert agent.read(markdown=True)["content"].partition("## ")[2].split("\n\n")[:7] == [
        "Springs",
        f"See [the **tables**]({site.origin}/t%281%29) for 2 \\* 3 and `a_b`.",
        "1\\. Not a list",
        "1. Ebb\n   - Slack\n2. Flood",
        "```py\nif x:\n    y()\n```",
        "| Port | Height |\n| --- | --- |\n| A\\|B | 4 m |",
        "> Time and tide",
    ]


def test_markdown_keeps_a_link_a_link_and_a_cell_in_its_column(agent, site):
    agent.open(
        f"<article>{FILLER}<p>Sail now!<a href=/t>Tides</a></p><table><tr><th>Port<th>Tide"
        "<tr><td rowspan=2>Brest<td>High<tr><td>Low</table></article>"
    )
    assert agent.read(markdown=True)["content"].split("\n\n")[-2:] == [
        f"Sail now\\![Tides]({site.origin}/t)",
        "| Port | Tide |\n| --- | --- |\n| Brest | High |\n|  | Low |",
    ]


def test_a_short_page_under_trusted_types(agent, site):
    policy = {"Content-Security-Policy": "require-trusted-types-for 'script'; trusted-types 'none'"}
    reply = agent.navigate_and_read(
        url=site.origin + site.page("<title>Brief</title><p>Only this.", headers=policy)
    )
    assert (reply["title"], reply["content"], reply["landed"]["http_status"]) == ("Brief", "Only this.", 200)


def test_an_article_without_paragraphs(agent):
    agent.open("<ul><li>One thing<li>Another</ul>")
    assert agent.read()["text"] == "- One thing\n- Another"


def test_next_is_input_and_plain_extraction_is_not(home, site):
    agent = home.pipe(site, "--read-only", "--stealth")
    agent.open(f"<ul>{rows(range(3))}</ul><button>More</button><script>console.warn('quiet')</script>")
    assert agent.extract()["count"] == 3
    agent.refused("extract", "denied", next="button")
    assert agent.console()["messages"][0]["message"] == "quiet"


def test_no_article(agent, site):
    reply = agent.navigate_and_read(url=site.origin + site.page("<nav><a href=/>Home</a></nav>"))
    assert (reply["content"], reply["article"]) == ("Home", False)
    agent.refused("read", "not_found")


def test_an_echoed_secret_is_in_no_format(agent):
    agent.open(
        f"<input type=password oninput='for (e of document.querySelectorAll(`i`)) e.textContent = value'><article>{FILLER}<p>Yours is <i></i></article>"
    )
    agent.fill(selector="input", value="zq*x&y_<9")
    assert "zq" not in json.dumps([agent.read(), agent.read(html=True), agent.read(markdown=True)])


def test_scroll_collects_a_lazy_list(agent):
    agent.open(
        f"""<div id=list></div><div id=end>…</div><script>let n = 0; const row = {ROW};
        const more = () => {{ for (let k = 0; k < 10 && n < 35; k++) list.insertAdjacentHTML('beforeend', row(n++)) }};
        more(); new IntersectionObserver(([e]) => e.isIntersecting && fetch('/more?ms=100').then(r => r.text()).then(more)).observe(end)</script>"""
    )
    reply = agent.extract(scroll=True, limit=100)
    assert (titles(reply), reply["stopped"]) == ([f"Record {i}" for i in range(35)], "end")


def test_scroll_collects_a_virtual_list_in_a_pane(agent):
    agent.open(
        f"""<div id=pane style='height: 300px; overflow: auto; overflow-anchor: none'><div id=list style='height: 3000px; box-sizing: border-box'></div></div>
        <script>(pane.onscroll = () => {{ const at = Math.floor(pane.scrollTop / 100); list.style.paddingTop = at * 100 + 'px';
        list.innerHTML = [0, 1, 2, 3].map(k => at + k).filter(i => i < 30).map({ROW}).join('') }})()</script>"""
    )
    assert titles(agent.extract(scroll=True, limit=100)) == [f"Record {i}" for i in range(30)]


def test_next_follows_pages_that_overlap(agent, site):
    last = site.page(f"<ul>{rows([6])}</ul><a class='next disabled'>Next</a>")
    second = site.page(f"<ul>{rows([2, 3, 4, 5])}</ul><a class=next href={last}>Next</a>")
    first = f"<ul>{rows([0, 1, 2])}</ul><a class=next href={second}>Next</a>"
    agent.open(first)
    reply = agent.extract(next=".next")
    assert (titles(reply), reply["pages"], reply["stopped"]) == ([f"Record {i}" for i in range(7)], 3, "end")
    agent.open(first)
    reply = agent.extract(next=".next", limit=4)
    assert (reply["returned"], reply["truncated"], reply["pages"], reply["stopped"]) == (4, True, 2, "limit")


@pytest.mark.parametrize(
    ("control", "stopped"),
    [
        ("<button id=n>More</button>", "no_new_records"),
        ("<a id=n href='/x?status=500&body=Oops'>More</a>", "failed"),
    ],
)
def test_next_keeps_what_it_has_when_it_gets_nowhere(agent, control, stopped):
    agent.open(f"<ul>{rows(range(3))}</ul>{control}")
    reply = agent.extract(next="#n")
    assert (reply["count"], reply["stopped"]) == (3, stopped)


def test_selector_names_a_place_or_the_records(agent):
    agent.open(
        f"<nav><a href=/a>Home</a> <a href=/b>Help</a></nav><ul id=few>{rows([0, 1])}</ul><ol>{rows(range(2, 9))}</ol>"
    )
    assert titles(agent.extract(selector="#few")) == ["Record 0", "Record 1"]
    assert agent.extract(selector="li")["count"] == 9
    assert titles(agent.extract(selector="nav")) == ["Home", "Help"]
    agent.refused("extract", "not_found", selector="#none")
    agent.refused("extract", "bad_request", selector="[")


def test_csv_keeps_formulas_as_text(agent):
    agent.open('<table><tr><th>=Name<th>Sum<tr><td>=1+1<td>-5<tr><td>@a, "b"<td>-2+3</table>')
    table = list(csv.reader(io.StringIO(agent.extract(format="csv")["csv"])))
    assert table == [["'=Name", "Sum"], ["'=1+1", "-5"], ['\'@a, "b"', "'-2+3"]]


def test_schema_errors_have_paths(agent):
    agent.open(f"<ul>{rows(range(2))}</ul>")
    schema = {"properties": {"a": {"items": {"type": "number"}}, "b": {"pattern": "^x"}}}
    reply = agent.refused("eval", "schema_mismatch", expression="({a: [1, 'two'], b: 'y'})", schema=schema)
    assert [each["path"] for each in reply["errors"]] == ["$.a[1]", "$.b"]
    record = {"$ref": "#/$defs/priced", "$defs": {"priced": {"required": ["price"]}}}
    for schema in (record, {"type": "array", "items": {"required": ["price"]}}):
        reply = agent.refused("extract", "schema_mismatch", schema=schema)
        assert [each["path"] for each in reply["errors"]] == ["$[0]", "$[1]"]
    assert agent.extract(schema={"type": "object", "required": ["title", "url"]})["count"] == 2


def test_a_bad_schema_runs_nothing_and_fetches_nothing(agent, site):
    agent.open("<p>Any")
    agent.refused("eval", "bad_request", expression="window.ran = 1", schema={"type": "nonsense"})
    assert agent.js("window.ran") is None
    agent.refused("eval", "bad_request", expression="1", schema={"$ref": site.origin + "/remote-schema"})
    assert not [each for each in site.seen if each["path"] == "/remote-schema"]
