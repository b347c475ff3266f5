"""extract on the shapes that lists take. Each page has navigation around its list."""

import json

import pytest


def each(template, count=6):
    return "".join(
        template(i) if callable(template) else template.replace("{i}", str(i)) for i in range(count)
    )


HEAD = (
    "<header><a href=/>Shop</a><nav><ul>"
    + each("<li><a href=/n/{i}>Department number {i}</a>", 25)
    + "</ul></nav></header>"
)
FOOT = (
    "<div class=site-footer>"
    + each(
        lambda c: (
            f"<div class=col><h4>Company {c}</h4><ul>"
            + each(f"<li><a href=/f/{c}{{i}}>About us {c}{{i}}</a>")
            + "</ul></div>"
        ),
        4,
    )
    + "</div>"
)
CARD = "<div class=card><img src=/i/{i}.png alt=''><h3><a href=/p/{i}>Kettle {i}</a></h3><span class=price>$1{i}.50</span><p>Boils {i} litres</p><button>Add to cart</button></div>"
RESULT = "<div class='result{more}'><a href=/r/{i}><h3>How to descale {i}</h3></a><cite>site{i}.test</cite><div>Vinegar and <b>water</b>, left for {i} hours.</div>{label}</div>"
NEWS = "<table><tr><td><table><tr><td><b><a href=/>News</a></b> <a href=/new>new</a> | <a href=/ask>ask</a></table><tr><td><table>" + each(
    lambda i: f"<tr class='athing submission' id={900 + i}><td class=title><span class=rank>{i + 1}.</span><td class=votelinks><center><a href=/vote?id={i}><div class=votearrow title=upvote></div></a></center><td class=title><span class=titleline><a href=https://site{i}.test/post>Why the harbour fills twice a day, part {i}</a><span class='sitebit comhead'> (<a href=/from?{i}><span class=sitestr>site{i}.test</span></a>)</span></span>"
    f"<tr><td colspan=2><td class=subtext><span class=subline><span class=score>{i * 7} points</span> by <a class=hnuser href=/u/{i}>user{i}</a> <span class=age><a href=/item?{i}>{i + 2} hours ago</a></span> | <a href=/hide?{i}>hide</a> | <a href=/item?{i}>{i} comments</a></span><tr class=spacer style=height:5px>", 30,
) + "<tr class=morespace><tr><td colspan=2><td class=title><a href=?p=2 class=morelink>More</a></table></table>"  # fmt: skip


def result(i, more="", label=""):
    return RESULT.format(i=i, more=more, label=label)


# name: page, count, what record 1 holds
SHAPES = {
    "cards": (each(CARD), 6, {"title": "Kettle 1", "url": "/p/1", "price": "$11.50", "image": "/i/1.png", "fields": ["Boils 1 litres"]}),
    "two cards": ("<div>" + each(CARD, 2) + "</div>", 2, {"title": "Kettle 1"}),
    "a grid's rows": (each(lambda r: "<div class=row>" + "".join("<div class=col-4>" + CARD.replace("{i}", str(i)) + "</div>" for i in range(r * 3, min(r * 3 + 3, 10))) + "</div>", 4), 10, {"title": "Kettle 1"}),
    "sections": (each(lambda s: f"<section><h2>Course {s}</h2><ul class=menu>" + each(f"<li><span>Soup {s}{{i}}</span> <span>{{i}},50 €</span>", 4) + "</ul></section>", 3), 12, {"title": "Soup 01", "price": "1,50 €"}),
    "optional parts": (each(lambda i: "<div class=tile>" + f"<img src=/i/{i}><span class=badge>Sale</span>" * (i % 2) + f"<h3>Lamp {i}</h3>" + "<del>$30</del> " * (i % 2) + f"<b>$2{i}</b></div>"), 6, {"title": "Lamp 1", "price": "$21"}),
    "cards with tags and specs": (each(lambda i: f"<article><h2>Phone {i}</h2><ul>" + each(f"<li><b>Spec {{i}}</b> <span>value {i}{{i}} of the range</span>", 7) + "</ul>" + each("<a class=tag href=/t/{i}>tag{i}</a> ") + "</article>", 3), 3, {"title": "Phone 1"}),
    "whole card a link": (each("<a class=c style=display:block href=/h/{i}><div><img src=/i/{i}></div><div><div>Cottage by the lake {i}</div><div>{i} beds</div><div><span>£</span><span>9{i}</span></div></div></a>"), 6, {"title": "Cottage by the lake 1", "url": "/h/1", "price": "£91"}),
    "no classes at all": ("<div>" + each("<div><div><div>Ada Number{i}</div><div>Engineer</div></div><div>Room {i}</div></div>") + "</div>", 6, {"title": "Ada Number1", "fields": ["Engineer", "Room 1"]}),
    "a class each": (each(lambda i: f"<div class=css-{'abcdef'[i] * 4}><a href=/j/{i}>Welder wanted {i}</a><div>Leeds</div></div>"), 6, {"title": "Welder wanted 1"}),
    "adverts of another build": (each(lambda i: result(i) + "<div class=promo><a href=/buy>Buy now and save</a></div>"), 6, {"title": "How to descale 1", "fields": ["site1.test", "Vinegar and water, left for 1 hours."]}),
    "adverts by class": (each(lambda i: result(i) + result(90 + i, " ad") * (i % 2 == 0)), 6, {"title": "How to descale 1", "url": "/r/1"}),
    "adverts by label": (each(lambda i: result(90 + i, label="<span>Sponsored</span>") * (i % 3 == 0) + result(i)), 6, {"title": "How to descale 1"}),
    "news": (NEWS, 30, {"title": "Why the harbour fills twice a day, part 1", "url": "https://site1.test/post", "date": "3 hours ago"}),
    "headings and paragraphs": ("<main><h1>Notes</h1><p>Welcome.</p>" + each("<h2><a href=/b/{i}>Release {i}</a></h2><time datetime=2030-01-1{i}>Jan</time><p>What changed in {i}.</p>") + "</main>", 6, {"title": "Release 1", "date": "2030-01-11", "fields": ["What changed in 1."]}),
    "questions and answers": (each("<div class=q>Can I return item {i}?</div><div class=a>Yes, within {i} days of getting it.</div>"), 6, {"title": "Can I return item 1?", "fields": ["Yes, within 1 days of getting it."]}),
    "definitions": ("<dl>" + each(lambda i: f"<dt>Term {i}<dd>The meaning of {i}" + "<dd>Another" * (i == 1)) + "</dl>", 6, {"title": "Term 1", "fields": ["The meaning of 1", "Another"]}),
    "wrapped definitions": ("<dl>" + each("<div><dt>Term {i}<dd>The meaning of {i}</div>") + "</dl>", 6, {"title": "Term 1"}),
    "lines of text": ("<div>" + each("<a href=/d/{i}>Minutes of meeting {i}</a> - posted 12 March 202{i}<br>") + "</div>", 6, {"title": "Minutes of meeting 1", "date": "12 March 2021"}),
    "lines broken inside a record": ("<div>" + each("<b>Office {i}</b><br>Quay {i}<br>Leeds<br><br>") + "</div>", 6, {"title": "Office 1", "fields": ["Quay 1", "Leeds"]}),
    "plain list": ("<ul>" + each("<li>Buy {i} apples") + "</ul>", 6, {"text": "Buy 1 apples"}),
    "headlines only": ("<ul>" + each("<li><a href=/s/{i}>Council votes on the bridge, round {i}</a>") + "</ul>", 6, {"url": "/s/1"}),
    "beside a longer sidebar": ("<aside>" + each("<div class=t><a href=/x/{i}>Trending story number {i}</a><span>{i} views</span></div>", 15) + "</aside><div>" + each(CARD, 3) + "</div>", 3, {"title": "Kettle 1"}),
    "beside filters": ("<div class=wrap><div class=col>" + each("<label style=display:block><input type=checkbox> Brand {i} <span>({i})</span></label>", 30) + "</div><div class=col>" + each(CARD, 4) + "</div></div>", 4, {"title": "Kettle 1"}),
    "hidden records": (each(CARD, 3) + "<style>.off{display:none}</style><div class=off>" + each(CARD, 9) + "</div>", 3, {"title": "Kettle 1"}),
    "thread": (each(lambda i: f"<div class=comment><b>ann{i}</b><p>I agree with {i}</p><div class=comment><b>bob{i}</b><p>I do not, {i}</p></div></div>", 3), 6, {"title": "bob0", "fields": ["I do not, 0"]}),
    "gallery": ("<div>" + each("<a href=/g/{i}><img src=/i/{i} alt='Heron {i}'></a>") + "</div>", 6, {"title": "Heron 1", "image": "/i/1"}),
    "shadow roots": (each("<x-card style=display:block><template shadowrootmode=open><h3><slot></slot></h3><p>Size {i}</p></template>Boot {i}</x-card>"), 6, {"title": "Boot 1", "fields": ["Size 1"]}),
    "striped rows, no headers": ("<table>" + each(lambda i: f"<tr class={'shade' if i % 2 else 'plain'}><td>Town {i}<td>{i}00") + "</table>", 6, {"title": "Town 1", "fields": ["100"]}),
    "table": ("<table><tr><th>City<th>People" + each("<tr><td>Town {i}<td>{i}00") + "</table>", 6, {"columns": {"City": "Town 1", "People": "100"}, "fields": {"City": "Town 1", "People": "100"}}),
    "table with a total": ("<table><thead><tr><th>City<th>Note<th>People<tbody>" + each("<tr><th>Town {i}<td><td>{i}00") + "<tfoot><tr><td>Total<td><td>1500</table>", 6, {"columns": {"City": "Town 1", "Note": "", "People": "100"}}),
    "table with spans": ("<table><tr><th rowspan=2>Team<th colspan=2>Goals<tr><th>For<th>Against<tr><td rowspan=2>Reds<td>1<td>2<tr><td>3<td>4<tr><td>Blues<td>5<td>6</table>", 3, {"columns": {"Team": "Reds", "Goals For": "3", "Goals Against": "4"}}),
    "table with detail rows": ("<table><tr><th>Order<th>Sum" + each("<tr><td><a href=/o/{i}>A-{i}</a><td>${i}<tr><td colspan=2>Left with neighbour {i}") + "</table>", 6, {"url": "/o/1", "columns": {"Order": "A-1", "Sum": "$1"}, "fields": ["Left with neighbour 1"]}),
    "ARIA grid": ("<div role=grid><div role=row><span role=columnheader>File</span><span role=columnheader>Size</span></div>" + each("<div role=row><span role=gridcell>a{i}.txt</span><span role=gridcell>{i} kB</span></div>") + "</div>", 6, {"columns": {"File": "a1.txt", "Size": "1 kB"}}),
    "quotations": (each(lambda i: f"<div class=quote><span class=text>“The world as we have made it is the work of our thinking, and cannot be changed without changing that, number {i}.”</span><span>by <small class=author>Author {i % 3}</small> <a href=/a/{i % 3}>(about)</a></span><div class=tags>Tags: " + each("<a class=tag href=/t/{i}>tag{i}</a> ", i % 4 + 1) + "</div></div>"), 6, {"title": "“The world as we have made it is the work of our thinking, and cannot be changed without changing that, number 1.”"}),
    "books": ("<div class=row><div class=side_categories><ul>" + each("<li><a href=/c/{i}>Historical Fiction {i}</a>", 50) + "</ul></div><section><ol class=row>" + each("<li class=col><article class=pod><div><a href=/b/{i}><img src=/i/{i} alt=Cover></a></div><p class=stars></p><h3><a href=/b/{i}>A Light {i}</a></h3><div class=product_price><p class=price_color>£5{i}.77</p><p>In stock</p><form><button>Add to basket</button></form></div></article></li>") + "</ol></section></div>", 6, {"title": "A Light 1", "price": "£51.77", "fields": ["In stock"]}),
    "posts under their authors": (each("<article><header><img src=/av/{i}><a class=author href=/u/{i}>Grace Hopper{i}</a><time>{i}h</time></header><h2><a href=/p/{i}>Bug {i}</a></h2><p>A moth was found in relay {i}.</p><p>It was taped into the log, page {i}.</p><footer><button>Like</button></footer></article>"), 6, {"title": "Bug 1", "url": "/p/1"}),
    "questions with counters": (each("<div class=summary><div class=stats><div class=stat><span>{i}</span> <span>votes</span></div><div class=stat><span>1{i}</span> <span>answers</span></div><div class=stat><span>2{i}</span> <span>views</span></div></div><div class=content><h3><a href=/q/{i}>Sort a list {i}?</a></h3></div></div>"), 6, {"title": "Sort a list 1?"}),
    "a featured card first": ("<div class='card featured'><h2><a href=/p/x>Lead story</a></h2><p>Long lead</p><img src=/i/x></div>" + each("<div class=card><h3><a href=/p/{i}>Story {i}</a></h3><p>Text {i}</p></div>"), 7, {"title": "Story 0"}),
    "labelled rows in each card": (each("<div class=job><h3>Cook {i}</h3><div class=row><span>Place</span><span>Harbour kitchen number {i}</span></div><div class=row><span>Hours</span><span>From {i} until late</span></div><div class=row><span>Start</span><span>In {i} weeks or sooner</span></div></div>"), 6, {"title": "Cook 1"}),
    "a table in each card": (each("<div class=plan><h3>Plan {i}</h3><table><tr><td>Seats<td>{i}<tr><td>Space<td>{i} GB</table></div>", 3), 3, {"title": "Plan 1"}),
    "three rows a record": ("<table>" + each("<tr><td><a href=/t/{i}>Thread about {i}</a><tr><td>Started by member{i}<tr><td><small>{i} replies</small>") + "</table>", 6, {"title": "Thread about 1", "fields": ["Started by member1", "1 replies"]}),
    "two rows under headers": ("<table><tr><th>No<th>Item" + each("<tr class=main><td>{i}<td><a href=/t/{i}>Valve {i}</a><tr class=sub><td><td>Ships in {i} days") + "</table>", 6, {"columns": {"No": "1", "Item": "Valve 1"}, "fields": ["Ships in 1 days"]}),
    "cells of a CSS grid": ("<div style='display:grid'>" + each("<img src=/i/{i}><h4>Tent {i}</h4><span>${i}9</span>") + "</div>", 6, {"title": "Tent 1", "image": "/i/1", "price": "$19"}),
    "an unmarked mega menu": ("<div id=top>" + each(lambda c: f"<div class=m><b>Group {c}</b><ul>" + each(f"<li><a href=/m/{c}{{i}}>Garden tools {c}{{i}}</a>", 12) + "</ul></div>") + "</div><div>" + each(CARD, 3) + "</div>", 3, {"title": "Kettle 1"}),
    "results named menu": ("<div class=menu>" + each("<div class=menu-item><a href=/d/{i}>Fish pie {i}</a> <span>£{i}</span></div>") + "</div>", 6, {"title": "Fish pie 1"}),
    "adverts among list items": ("<ol>" + each(lambda i: f"<li class=hit><h3><a href=/r/{i}>Hit {i}</a></h3><p>About {i}</p></li>" + "<li class=banner><a href=/buy><img src=/b.png></a> Buy it today</li>" * (i % 2)) + "</ol>", 6, {"title": "Hit 1"}),
    "under an article": ("<main><h1>Our team</h1>" + each("<p>We have been making kettles by hand since the year 19{i}0, and we are proud of it.</p>", 9) + "<div>" + each("<div class=p><b>Person {i}</b><br>Maker</div>", 4) + "</div></main>", 4, {"title": "Person 1"}),
    "Japanese": (each("<li><a href=/k/{i}>電気ケトル{i}</a><div>1,{i}00円</div><div>2030年1月{i}日</div></li>"), 6, {"title": "電気ケトル1", "price": "1,100円", "date": "2030年1月1日"}),
}  # fmt: skip
IN_THE_TREE = ["cards", "news", "definitions", "table", "headings and paragraphs", "ARIA grid", "plain list"]


@pytest.mark.parametrize(
    ("name", "a11y"), [*((name, False) for name in SHAPES), *((name, True) for name in IN_THE_TREE)]
)
def test_shape(agent, site, name, a11y):
    html, count, wanted = SHAPES[name]
    agent.open(HEAD + html + FOOT)
    reply = json.loads(json.dumps(agent.extract(limit=50, a11y=a11y)).replace(site.origin, ""))
    # The tree has no machine-readable dates, nor the address of a picture that it ignores.
    wanted = {key: value for key, value in wanted.items() if not (a11y and key in ("date", "image"))}
    assert (reply["count"], {key: reply["items"][1].get(key) for key in wanted}) == (count, wanted), reply


@pytest.mark.parametrize(
    "html",
    [
        "<p>Nothing here.</p>",
        CARD,
        "<article><h1>Tides</h1>"
        + each("<p>The moon pulls <a href=/m/{i}>the sea</a>, {i} times.</p>")
        + "</article>",
        "<div>" + each("<a href=/{i}>Page{i}</a> ") + "</div><p>Hello</p>",
        "<form>" + each("<div class=field><label>Line {i}</label><input></div>") + "</form>",
    ],
    ids=["empty", "one card", "prose", "unmarked menu", "form"],
)
def test_no_records(agent, html):
    agent.open(HEAD + html + FOOT)
    agent.refused("extract", "not_found")


@pytest.mark.parametrize(
    ("source", "mime"),
    [
        (b"<body style=display:none><p>Loading", "text/html"),
        (b"<script>onload = () => document.documentElement.remove()</script>", "text/html"),
        (b'<r><p xmlns="http://www.w3.org/1999/xhtml">One</p><img src="a"/><select/></r>', "application/xml"),
    ],
    ids=["hidden body", "no root", "foreign tags"],
)
def test_an_odd_document_has_no_records(agent, site, source, mime):
    agent.goto(url=site.origin + site.file(source, mime))
    agent.refused("extract", "not_found")


def test_a_news_list_costs_under_a_third_of_its_snapshot(agent):
    agent.open(NEWS)
    reply = agent.extract(limit=30)
    assert reply["returned"] == 30
    assert len(json.dumps(reply, separators=(",", ":"))) * 3 <= len(agent.snapshot())
