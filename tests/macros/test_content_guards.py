"""Guards on what a step shows, recorded and run in a real browser."""

import json

import pytest

from tests.support.tiers import slow

CONTENT = ("shows", "heading", "dialog_closed")


def page(script, html=""):
    return f"<label>Name <input id=i></label><button id=b>Book</button><div id=o>{html}</div><script>b.onclick = () => {{{script}}}</script>"


def says(markup, html=""):
    return page(f"o.insertAdjacentHTML('beforeend', `{markup}`)", html)


def content(step):
    return {key: step["expect"][key] for key in CONTENT if key in step["expect"]}


def stop(reply):
    return reply.get("stopped_at"), reply.get("guard"), reply.get("observed")


def test_the_same_words_hold_with_other_data_and_other_words_stop(agent, task):
    task.open(says("<p>Seat ${Date.now() % 90} booked for ${i.value} at ${new Date().toISOString()}"))
    agent.fill(selector="#i", value="Ada")
    agent.click(selector="#b")
    assert content(task.record(who="Ada")[2]) == {
        "shows": ["Seat {{:number}} booked for {{who}} at {{:date}}"]
    }
    assert task.run(vars={"who": "Grace (2)"})["ok"]
    task.hurry()
    # The words of an earlier booking are still on the page.
    full = says("<p>You are on the waiting list", "<p>Seat 4 booked for Ada at 10:30</p>")
    assert stop(task.run(full, vars={"who": "Ada"})) == (2, "shows", ["You are on the waiting list"])


@pytest.mark.parametrize(
    ("markup", "guards"),
    [
        (
            "<p role=status class=success>Sent 2 copies</p><p>Tip of the day",
            {"shows": ["Sent {{:count}} copies"]},
        ),
        ("<h3>Notes</h3><h2>Thank you</h2>" + "<p>Text" * 9, {"heading": "Thank you"}),
        (
            "<p>Deleted 2 rows successfully<p>Tip of the day",
            {"shows": ["Deleted {{:count}} rows successfully"]},
        ),
        ("<ul><li>See <a href=/t>${i.value}</a>, now filed.</ul>", {"shows": ["See {{who}}, now filed."]}),
        ("<ul><li>A story<li>Another story</ul><p>2 stories", {}),
        ("<p>Saving…", {}),
    ],
)
def test_what_becomes_a_guard(agent, task, markup, guards):
    task.open(says(markup))
    agent.fill(selector="#i", value="Ada")
    agent.click(selector="#b")
    assert content(task.record(who="Ada")[2]) == guards
    assert task.run(vars={"who": "Grace"})["ok"]


def test_a_ticking_neighbour_is_no_guard_and_a_slower_answer_is_waited_for(agent, task):
    ticker = (
        "<p id=t></p><script>n = 0; setInterval(() => t.textContent = `News ${'x'.repeat(++n)}`, 20)</script>"
    )
    task.open(page("o.textContent = 'Booked'") + ticker)
    agent.click(selector="#b")
    assert content(task.record()[1]) == {"shows": ["Booked"]}
    poller = "<script>at = 0; setInterval(() => { if (at && Date.now() - at > 400) o.textContent = 'Booked' }, 50)</script>"
    assert task.run(page("at = Date.now(); o.textContent = 'Asked'") + poller)["ok"]


def test_the_document_that_a_form_leads_to(agent, site, task):
    def form(answer):
        return f"<h1>Tickets</h1><form action={site.page(answer, '/booking-answer')}><button>Book</button></form>"

    task.open(form("<h1>Thank you</h1><p>Seat 12 is yours<h2>Recent trips</h2><p>None so far"))
    agent.click(selector="button")
    assert content(task.record()[1]) == {"shows": ["Seat {{:number}} is yours"], "heading": "Thank you"}
    assert task.run(form("<h1>Thank you</h1><p>Seat 7 is yours"))["ok"]
    task.hurry()
    other = form("<a href=/>Thank you</a><h1>On hold</h1><p>Seat 7 is yours")
    assert stop(task.run(other)) == (1, "heading", ["On hold"])


def test_content_that_a_parameter_chose_is_no_guard(agent, task):
    task.open(
        "<div onclick='o.innerHTML = `<h1>${event.target.title}</h1><p>By ${event.target.title}`'><button title=Emma>first</button><button title=Ulysses>second</button></div><div id=o></div>"
    )
    agent.click(role="button", name="first")
    assert content(task.record(book="first")[1]) == {}


def test_a_dialog_that_stays_open(agent, task):
    def dialog(script):
        return (
            f"<div id=d role=dialog aria-label='Edit order 7'><button onclick='{script}'>Done</button></div>"
        )

    task.open(dialog("d.remove()"))
    agent.click(selector="button")
    assert content(task.record()[1]) == {"dialog_closed": "Edit order {{:number}}"}
    assert task.run()["ok"]
    task.hurry()
    assert stop(task.run(dialog("disabled = true"))) == (1, "dialog_closed", ["Edit order 7"])


def test_an_error_that_was_not_recorded_stops_a_step_that_tolerates_alerts(agent, task):
    warning = "<p role=alert class=warning>Few seats are left</p>"
    known = "<p role=alert class=error>Printer 3 is offline</p>"
    task.open(says(warning + known))
    agent.click(selector="#b")
    step = task.record()[1]
    assert (step["tolerate"], step["known_errors"]) == (["page_alerted"], ["Printer {{:number}} is offline"])
    assert task.run(says(warning + known.replace("3", "5")))["ok"]
    declined = says(warning + known + "<p role=alert class=error>Card declined</p>")
    assert stop(task.run(declined)) == (1, "known_errors", "Card declined")


@pytest.mark.parametrize(("version", "held"), [(None, True), (1, True), (2, False)])
def test_an_error_stops_an_unguarded_step_only_in_the_new_format(task, version, held):
    url = task.serve(says("<p role=alert class=error>Card declined</p>"))
    steps = [{"do": {"cmd": "goto", "url": url}}, {"do": {"cmd": "click", "selector": "#b"}}]
    task.path.write_text(json.dumps({"version": version, "name": "task", "steps": steps}))
    assert task.run()["ok"] == held


@pytest.mark.parametrize("secret", ["correct-horse", slow("qz"), "q-z"])
def test_a_secret_that_the_page_repeats_is_not_stored(agent, task, tmp_path, secret):
    log = str(tmp_path / "log.jsonl")
    task.open(
        page("o.innerHTML = `<h1>Hello ${i.value}</h1><p>Your key ${i.value} is set`")
        + "<a id=a href=/>Help</a>"
    )
    agent.fill(selector="#i", value=secret, secret=True, _record=log)
    agent.js("a.append(' for ' + i.value)")
    agent.click(selector="#b", _record=log)
    assert content(task.record()[2]) == {"shows": ["Your key {{:any}} is set"], "heading": "Hello {{:any}}"}
    assert secret not in task.path.read_text() + (tmp_path / "log.jsonl").read_text()
    assert task.run(vars={"name": "another-one"})["ok"]


def test_a_recording_gives_the_same_guards(agent, task, tmp_path):
    log = str(tmp_path / "log.jsonl")
    task.open(says("<h2>Booked</h2><p>See you soon"))
    agent.click(selector="#b", _record=log)
    agent.macro(action="record", name=str(task.path), from_recording=log)
    assert content(task.steps[0]) == {"shows": ["See you soon"], "heading": "Booked"}


def test_a_step_keeps_its_expect_with_parameters_put_in(agent, task):
    search = "history.pushState(0, '', '?' + new URLSearchParams({q: i.value})); o.textContent = `Found ${i.value}`"
    task.open(page(search))
    agent.fill(selector="#i", value="Earl Grey")
    agent.click(
        selector="#b", expect={"text": "Found Earl Grey", "url": "q=Earl+Grey", "gone": "No Earl Grey"}
    )
    expect = task.record(tea="Earl Grey")[2]["do"]["expect"]
    assert expect == {"text": "Found {{tea}}", "url": "q={{tea}}", "gone": "No {{tea}}"}
    assert task.run(vars={"tea": "Thé & milk"})["ok"]
    task.hurry()
    reply = task.run(page(search, "</div><div>No Thé & milk"), vars={"tea": "Thé & milk"})
    assert stop(reply) == (2, "expect", 'the page still shows "No Thé & milk"')
