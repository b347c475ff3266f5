"""The first action on a long page reads only its target and what changes, and says what a full read would."""

import re

import pytest

ROWS = "".join(
    f"<article id=s{n}><h2>Story {n}</h2><p>{n} points</p><button>Vote {n}</button> <a href=#more>More</a></article>"
    for n in range(1, 161)
)


def feed(script="", after=""):
    return (
        "<title>Feed</title><style>.quiet p{display:none}</style><p id=said>Nothing yet</p><button id=go>Go</button>"
        f"<main id=list>{ROWS}</main><section id=other aria-label=Other></section>{after}"
        f"<script>go.onclick = () => {{ {script} }}</script>"
    )


def outcome(reply):
    counts = {key: value for key, value in reply["changed"].items() if key != "unchanged"}
    return reply["verdict"], reply["verdict_reason"], counts, re.sub(r"uid=\w+ ", "", reply["delta"])


@pytest.mark.parametrize(
    ("script", "shown"),
    [
        ("s90.children[1].textContent = '91 points'", '"90 points" -> "91 points"'),
        ("s90.remove()", 'heading "Story 90"'),
        pytest.param("s90.className = 'quiet'", '- paragraph "90 points"', marks=pytest.mark.slow),
        pytest.param("list.prepend(s90)", "moved", marks=pytest.mark.slow),
        pytest.param(
            "s90.after(Object.assign(document.createElement('p'), {textContent: 'New'}))",
            "New",
            marks=pytest.mark.slow,
        ),
        pytest.param("other.append(list)", "moved", marks=pytest.mark.slow),
        pytest.param("list.role = 'group'", "group", marks=pytest.mark.slow),
        pytest.param("list.hidden = true", 'heading "Story 160"', marks=pytest.mark.slow),
        pytest.param("box.showModal()", 'button "Close"', marks=pytest.mark.slow),
    ],
)
def test_a_change_far_from_the_target_is_reported_as_after_a_full_read(agent, script, shown):
    page = feed(script, "<dialog id=box><button>Close</button></dialog>")
    agent.open(page)
    first = agent.click(selector="#go", budget=0)
    agent.open(page)
    agent.inspect()
    assert outcome(first) == outcome(agent.click(selector="#go", budget=0))
    assert shown in outcome(first)[3]


def test_a_dead_click_is_no_effect_and_the_rest_is_there_to_inspect(agent):
    agent.open(feed())
    reply = agent.click(role="button", name="Vote 120")
    assert (reply["verdict"], reply["name"]) == ("no_effect", "Vote 120")
    # Only the lines that were read are counted.
    assert reply["changed"]["unchanged"] < 100
    snapshot = agent.inspect()["snapshot"]
    assert re.findall(r'heading "Story (\d+)"', snapshot) == [str(n) for n in range(1, 161)]
    assert f'uid={reply["uid"]} button "Vote 120"' in snapshot


def test_a_name_that_repeats_in_the_unread_part_is_ambiguous(agent):
    agent.open(feed())
    reply = agent.send("click", role="link", name="More")
    assert reply["code"] == "ambiguous"
    assert "160" in reply["error"]


def test_a_target_found_by_selector_has_its_role_and_name(agent):
    agent.open(feed())
    reply = agent.hover(selector="#s77 button")
    assert (reply["role"], reply["name"]) == ("button", "Vote 77")


@pytest.mark.slow
def test_a_late_change_in_the_unread_part_is_reported(agent):
    agent.open(feed("setTimeout(() => { s90.children[1].textContent = 'Done'; window.done = true }, 1500)"))
    assert agent.click(selector="#go")["verdict_reason"] == "still_working"
    (late,) = agent.wait(what="js", pattern="window.done")["late"]
    assert '"90 points" -> "Done"' in late["delta"]


@pytest.mark.slow
def test_a_closed_shadow_root_that_the_parser_made_is_read(agent):
    agent.open(feed(after="<div><template shadowrootmode=closed><p>Sealed</p></template></div>"))
    assert "Sealed" in agent.inspect()["snapshot"]
