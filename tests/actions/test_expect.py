"""`expect`: waiting for an outcome, and what it does and does not overrule."""

import json

import pytest

from tests.support.agent import verdict

# The outcome comes from a poll that was running before the click, so nothing ties it to the action.
JOB = (
    "<button id=b onclick='o.textContent=`Queued`;due=Date.now()+500'>Run</button><p id=o>Idle</p>"
    "<script>due=1/0;setInterval(()=>{if(Date.now()>due){due=1/0;o.innerHTML='<b id=done>Finished</b>';location.hash='done'}},50)</script>"
)


def click(agent, handler, body="", **keys):
    agent.open(f"<button id=b onclick='{handler}'>Save</button><p id=o></p>{body}")
    return agent.send("click", selector="#b", **keys)


@pytest.mark.parametrize(
    "expect",
    [
        {"text": "Finished"},
        {"selector": "#done"},
        {"url": "/page/*#done"},
        {"text": "Finished", "gone": "Queued"},
    ],
)
def test_the_reply_waits_for_what_is_expected(agent, expect):
    agent.open(JOB)
    reply = agent.click(selector="#b", expect=expect)
    assert (reply["expected"], reply["next"]) == ({"held": True}, "proceed")
    assert "Finished" in reply["delta"]


def test_gone_takes_a_selector_too(agent):
    reply = click(
        agent, "setTimeout(()=>s.remove(),300)", "<p id=s class=spinner>…</p>", expect={"gone": ".spinner"}
    )
    assert (reply["expected"], agent.js("!window.s")) == ({"held": True}, True)


def test_all_parts_must_hold_and_a_failure_has_the_whole_report(agent):
    agent.open(JOB)
    reply = agent.refused(
        "click", "assertion_failed", selector="#b", expect={"text": "Paid", "url": "#done"}, timeout=2
    )
    assert (reply["expected"], reply["verdict"], reply["next"]) == ({"held": False}, "changed", "inspect")
    assert '"Paid"' in reply["error"] and "Run Finished" in reply["error"] and "URL" not in reply["error"]
    assert "Finished" in reply["delta"]


def test_what_held_before_proves_nothing(agent):
    reply = click(agent, "", "<p>Saved</p>", expect={"text": "Saved"})
    assert reply["expected"] == {"held": True, "already": True}
    assert verdict(reply) == ("no_effect", "delivered_no_change", "confirm")


@pytest.mark.parametrize(
    ("handler", "expect", "doubt"),
    [
        ("o.append(`Row 7`);fetch(`/?hold=expect`,{method:`POST`})", {"text": "Row 7"}, "still_working"),
        ("o.className=`on`;fetch(`/`,{method:`POST`})", {"selector": ".on+i"}, "request_sent"),
        ("this.className=`on`", {"selector": "button.on"}, "style_only"),
        ("o.role=`alert`;o.append(`Row 7`)", {"text": "Row 7"}, "page_alerted"),
    ],
)
def test_an_expectation_that_comes_true_settles_a_doubt(agent, handler, expect, doubt):
    body = "<i>x</i><style>button.on{color:blue}</style>"
    assert click(agent, handler, body, settle_ms=200)["verdict_reason"] == doubt
    reply = click(agent, handler, body, settle_ms=200, expect=expect)
    assert (reply["verdict"], reply["next"], reply["expected"]) == ("changed", "proceed", {"held": True})


@pytest.mark.parametrize(
    ("handler", "reason"),
    [
        ("o.append(`Row 7`);fetch(`/?status=500&ms=200`,{method:`POST`})", "request_failed"),
        ("o.role=`alert`;o.append(`Error: could not save Row 7`)", "page_alerted"),
        ("o.append(`Row 7`);missing()", "page_threw"),
    ],
)
def test_bad_news_is_never_overruled(agent, handler, reason):
    reply = click(agent, handler, expect={"text": "Row 7"})
    assert (verdict(reply), reply["expected"]) == (("changed", reason, "confirm"), {"held": True})


def test_a_value_not_kept_is_never_overruled(agent):
    agent.open("<input id=i oninput='o.append(`Saved`);setTimeout(()=>this.value=``,150)'><p id=o></p>")
    reply = agent.fill(selector="#i", value="Ada", expect={"text": "Saved"})
    assert (reply["verdict"], reply["next"], reply["expected"]) == ("not_kept", "stop", {"held": True})


def test_an_interception_is_never_overruled_or_waited_out(agent):
    cover = "<div style='position:fixed;inset:0' onclick='o.append(`Saved`)'></div>"
    reply = click(agent, "", cover, expect={"text": "Saved"}, on_intercept="dispatch")
    assert (reply["verdict"], reply["next"]) == ("intercepted", "dismiss")
    reply = click(agent, "", cover, expect={"text": "Paid"}, on_intercept="dispatch", timeout=86_400)
    assert (reply["code"], reply["verdict"], reply["next"]) == ("assertion_failed", "intercepted", "dismiss")


def test_timers_are_not_waited_for_once_it_holds(agent):
    reply = click(
        agent, "o.append(`Row 7`);setTimeout(()=>ran=1,20000)", expect={"text": "Row 7"}, settle_ms=25_000
    )
    assert (reply["next"], agent.js("window.ran || 0")) == ("proceed", 0)


def test_a_message_that_came_and_went_counts(agent):
    handler = "fetch(`/?ms=300`);o.role=`status`;o.append(`Saved`);setTimeout(()=>o.textContent=``,100)"
    assert click(agent, handler, expect={"text": "Saved"})["expected"] == {"held": True}


def test_it_is_checked_on_the_document_that_an_action_leads_to(agent, site):
    last = site.page("<script>setTimeout(()=>document.write('<a href=/>Welcome</a>'),300)</script>")
    reply = click(agent, f"setTimeout(()=>location=`{last}`,400)", expect={"text": "Welcome"}, settle_ms=50)
    assert (reply["verdict"], reply["expected"]) == ("navigated", {"held": True})
    assert reply["url"].endswith(last) and "Welcome" in reply["delta"]


def test_a_navigation_waits_and_reports_where_it_ended(agent, site):
    last = site.page("<title>Last</title><a href=/>Welcome</a>")
    reply = agent.open(f"<script>setTimeout(()=>location='{last}',600)</script>", expect={"text": "Welcome"})
    assert (reply["title"], reply["expected"]) == ("Last", {"held": True})
    assert agent.reload(expect={"url": last})["expected"] == {"held": True}
    route = agent.goto(url=f"{site.origin}{last}#route", expect={"text": "Welcome"})
    assert route["expected"] == {"held": True, "already": True}
    failed = agent.refused("reload", "assertion_failed", expect={"selector": "h1"}, timeout=1)
    assert (failed["title"], failed["expected"]) == ("Last", {"held": False})


def test_fill_and_submit_expects_of_the_submit(agent):
    agent.open(
        "<form onsubmit='o.append(`Hello ${i.value}`);return false'><input id=i><button>Go</button></form><p id=o>"
    )
    reply = agent.fill_and_submit(
        fields=[{"selector": "#i", "value": "Ada"}], submit="button", expect={"text": "Hello Ada"}
    )
    assert (reply["submitted"], reply["expected"]) == (True, {"held": True})


@pytest.mark.parametrize("expect", [{}, {"text": " "}, {"txt": "Saved"}, "Saved", {"selector": "p["}])
def test_a_bad_expect_is_refused_before_any_input(agent, expect):
    reply = click(agent, "o.append(`Saved`)", expect=expect)
    assert (reply["code"], agent.js("o.textContent")) == ("bad_request", "")


def test_the_cli_has_a_flag_for_each_part_and_exits_2(home, site):
    assert home.cli("goto", site.origin + site.page(JOB), "--expect-selector", "#b").returncode == 0
    held = home.cli("click", "--selector", "#b", "--expect-text", "Finished", "--expect-gone", "Idle")
    assert (held.returncode, "expected: held" in held.stdout) == (0, True)
    failed = home.cli("click", "--selector", "#b", "--expect", json.dumps({"url": "/paid"}), "--timeout", "1")
    assert (failed.returncode, "expected: did not hold" in failed.stderr) == (2, True)


LONG = "<p>" + "Tea is picked in spring. " * 400 + "</p><p id=end>Not\xa0yet (1+1)</p>"


def test_text_is_found_and_missed_at_the_end_of_a_long_page(agent):
    reply = click(agent, "end.textContent=`All   done`", LONG, expect={"text": "All done"})
    assert reply["expected"] == {"held": True}
    reply = click(agent, "o.textContent=`Sent`", LONG, expect={"text": "Not yet (1+1)"})
    assert reply["expected"] == {"held": True, "already": True}
    reply = click(agent, "o.textContent=`Sent`", LONG, expect={"text": "Not yet (11)"}, timeout=0.7)
    assert reply["expected"] == {"held": False} and "Save Sent Tea is picked" in reply["error"]


def test_a_secret_at_the_end_of_a_long_page_cannot_be_spelled_out(agent):
    body = f"{LONG}<input type=password id=pin>"
    handler = "end.textContent=pin.value=`osprey-`+`4471`"
    reply = click(agent, handler, body, expect={"text": "osprey-4"}, timeout=0.7)
    assert reply["expected"] == {"held": False}
