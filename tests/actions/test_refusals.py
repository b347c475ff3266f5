"""Pages that turn an action down without saying so in the usual way, and lookalikes that do not."""

import pytest

from tests.support.agent import verdict

NOTE = "<p id=o></p><button id=b>Go</button>"


@pytest.mark.parametrize(
    ("html", "reason"),
    [
        (f"<form action='/x?status=204' method=post>{NOTE}</form>", "request_sent"),
        (
            "<form action='/x?status=500' method=post target=f onsubmit='o.append(\"Sent\")'>"
            f"{NOTE}</form><iframe name=f hidden></iframe>",
            "request_failed",
        ),
        (
            "<form onsubmit='i.setCustomValidity(\"Taken\"); i.reportValidity(); return false'>"
            f"<input id=i>{NOTE}</form>",
            "form_invalid",
        ),
        (
            "<form novalidate onsubmit='this.checkValidity() || o.append(\"Needed\"); return false'>"
            f"<input required>{NOTE}</form>",
            "page_alerted",
        ),
        (
            "<form onsubmit='this.reset(); i.value = \"\"; this.checkValidity(); return false'>"
            f"<input id=i required value=a>{NOTE}</form>",
            "values_lost",
        ),
        (
            "<div id=o aria-live=assertive></div><button id=b onclick='o.append(\"Declined\")'>Go</button>",
            "page_alerted",
        ),
        (
            "<div id=o aria-live=assertive style='width:1px'></div>"
            "<button id=b onclick='o.append(\"Moved\")'>Go</button>",
            "tree_delta",
        ),
    ],
)
def test_the_reason_given(agent, html, reason):
    agent.open(html)
    assert agent.click(selector="#b")["verdict_reason"] == reason


def test_a_canvas_that_ticks_is_not_credited(agent):
    agent.open(
        "<canvas id=b></canvas><script>let n = 0; const pen = b.getContext('2d');"
        "setInterval(() => { pen.reset(); pen.fillText(n++, 50, 50) }, 300)</script>"
    )
    assert all(agent.click(selector="#b")["next"] != "proceed" for _ in range(4))


def test_a_canvas_beside_a_timer_is_credited(agent):
    agent.open(
        "<canvas id=b onclick='this.getContext(\"2d\").fillRect(9, 9, 50, 50)'></canvas>"
        "<script>setInterval(() => {}, 10)</script>"
    )
    assert verdict(agent.click(selector="#b")) == ("changed", "pixels_changed", "proceed")


def test_inside_tells_plain_rows_apart(agent):
    agent.open(
        "<h2>Staff</h2><div><div><b>Ada</b> <i>locked</i></div><div><b>Bob</b> <button>Delete</button></div></div>"
        "<p>Deleted Cy</p>"
    )
    for other in ("Ada", "Cy"):
        agent.refused("click", "not_found", role="button", name="Delete", inside=other)
    for own in ("Bob", "Staff"):
        agent.click(role="button", name="Delete", inside=own)


def test_text_outside_the_tree_is_a_target_and_no_change(agent):
    agent.open("<button><span aria-hidden=true>Three</span></button>")
    assert agent.outline() == agent.outline(viewport=True) == ['button "Three"']
    assert agent.click(role="button", name="Three")["verdict"] == "no_effect"
    assert agent.diff()["diff"] == ""


def test_every_box_of_a_code_is_secret(agent):
    box = "<input maxlength=1 oninput='this.nextSibling?.focus()' {}>"
    agent.open(f"<div>{box.format('autocomplete=one-time-code')}{box.format('') * 3}</div>")
    assert [each.get("redacted") for each in agent.type(selector="input", text="4827")["values"]] == [
        True
    ] * 4
    assert agent.snapshot().count('value="<redacted>"') == 4


@pytest.mark.parametrize("name", ["card", "userpassword", "ccv", "csrftoken"])
def test_names_that_mark_a_secret(agent, name):
    agent.open(f"<input name={name} value=73915><input name=cardholder value=Lovelace>")
    assert "73915" not in agent.snapshot() and "Lovelace" in agent.snapshot()


def test_a_colour_is_kept_in_any_case(agent):
    agent.open("<input type=color>")
    assert agent.fill(selector="input", value="#FF0000")["next"] == "proceed"


def test_focus_that_is_only_a_side_effect_is_no_effect(agent):
    agent.open("<input id=i><input id=r readonly><button id=b>Go</button>")
    replies = [
        agent.type(selector="#b", text="abc"),
        agent.press(selector="#i", key="Enter"),
        agent.click(selector="#r"),
        agent.send("drag", **{"from": {"selector": "#i"}, "to": {"selector": "#b"}}),
    ]
    assert [reply["next"] for reply in replies] == ["confirm"] * 4
    assert agent.press(selector="#i", key="Tab")["verdict_reason"] == "focus_only"


def test_a_refused_post_that_the_page_cannot_read(agent):
    post = "fetch('$OTHER/x?status=500', {method: 'POST', mode: 'no-cors'})"
    agent.open(f'{NOTE}<script>b.onclick = () => {{ o.append("Sent"); {post} }}</script>')
    assert agent.click(selector="#b")["verdict_reason"] == "request_failed"


@pytest.mark.parametrize("script", ["v.muted = true", "document.documentElement.requestFullscreen()"])
def test_a_player_button_has_an_effect(agent, script):
    agent.open(f"<video id=v></video><button id=b onclick='{script}'>Go</button>")
    assert agent.click(selector="#b")["verdict"] == "changed"
    agent.js("document.fullscreenElement && document.exitFullscreen()")


def test_a_wait_after_a_submit_is_not_a_failed_read(agent):
    agent.open(f"<form onsubmit='o.append(1); return false'><input id=i>{NOTE}</form>")
    fields = [{"selector": "#i", "value": "a"}]
    reply = agent.refused(
        "fill_and_submit", "timeout", fields=fields, submit="#b", wait_for="Never", timeout=3
    )
    assert verdict(reply) == ("unknown", "stopped_midway", "inspect")


def test_content_that_is_only_now_rendered_is_not_credited(agent):
    sections = "".join(f"<section><h2>Part {n}</h2><button id=b{n}>Idle</button></section>" for n in range(8))
    agent.open(f"<style>section {{content-visibility: auto; height: 900px}}</style>{sections}")
    assert all(f"Part {n}" in agent.snapshot() for n in range(8))
    assert agent.click(selector="#b7")["next"] != "proceed"
    assert 'heading "Part 7" level=2' in agent.outline()
    assert agent.click(selector="#b0")["next"] != "proceed"


def test_documents_with_nothing_to_act_on(agent):
    agent.open("<svg><select/></svg>")
    agent.refused("select", "not_actionable", selector="select", value="a")
    agent.js("document.documentElement.remove()")
    agent.refused("scroll", "not_actionable", target="down")


def test_a_field_named_like_a_property_of_its_form(agent):
    agent.open(
        "<form><input name=nodeType><button type=button onclick='form.append(`Added`)'>Go</button></form>"
    )
    agent.inspect()
    assert "Added" in agent.click(selector="button")["delta"]
