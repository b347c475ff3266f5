"""Motion that cannot change the reply is not waited out, and what follows from it is still reported."""

from tests.support.agent import verdict


def click(agent, style, script, body="<p id=o>Idle</p>", **keys):
    agent.open(
        f"<style>{style}</style><button id=b>Go</button>{body}<script>b.onclick = () => {{ {script} }}</script>"
    )
    return agent.click(selector="#b", **keys)


def test_what_a_listener_does_at_the_end_of_a_transition_is_reported(agent):
    reply = click(
        agent,
        "#o { transition: opacity 800ms } .out { opacity: 0 }",
        "o.className = 'out'; o.ontransitionend = () => o.remove();"
        "window.began = performance.now(); window.motion = o.getAnimations()[0];"
        "motion.finished.then(() => window.skipped = motion.startTime < began)",
    )
    assert verdict(reply)[0] == "changed" and "- uid=" in reply["delta"] and "Idle" in reply["delta"]
    # Finishing an animation moves its start into the past.
    assert agent.js("skipped") is True


def test_a_message_that_shows_only_while_it_is_animated_is_read(agent):
    reply = click(
        agent,
        "@keyframes flash { 0%, 100% { opacity: 0 } 20%, 80% { opacity: 1 } } .error { animation: flash 700ms }",
        "const p = Object.assign(document.createElement('p'), { className: 'error', role: 'alert', textContent: 'Could not save' });"
        "p.onanimationend = () => p.remove(); document.body.append(p)",
    )
    assert reply["next"] == "confirm"
    assert [each["text"] for each in reply["messages"]] == ["Could not save"]


def test_an_animation_is_not_moved_past_a_timer_that_was_due_first(agent):
    click(
        agent,
        "#o { transition: opacity 700ms } .out { opacity: 0 }",
        "window.order = []; o.className = 'out'; o.ontransitionend = () => order.push('end');"
        "setTimeout(() => order.push('timer'), 150)",
    )
    assert agent.js("order") == ["timer", "end"]


def test_a_toast_that_a_script_counts_down_is_reported_with_nothing_pending(agent):
    reply = click(
        agent,
        ".toast { position: fixed; top: 0; right: 0 } .bar { height: 3px }",
        "document.body.insertAdjacentHTML('beforeend', '<div class=\"toast toast-success\">Saved<div class=bar id=bar></div></div>');"
        "let step = 0; setInterval(() => bar.style.width = `${++step}px`, 13)",
    )
    assert (reply["next"], reply["messages"][0]["text"]) == ("proceed", "Saved")
    assert "pending" not in reply


def test_a_timer_is_not_waited_for_once_the_expected_text_is_there(agent):
    reply = click(
        agent,
        "",
        "o.textContent = 'Saved'; setTimeout(() => o.textContent = 'Idle', 900)",
        expect={"text": "Saved"},
    )
    assert (reply["expected"], reply["next"]) == ({"held": True}, "proceed")
    assert '"Idle" -> "Saved"' in reply["delta"]


def test_a_change_to_what_unverified_clicks_changed_is_credited(agent):
    agent.open(
        "<button id=b onclick='o.textContent = ++n'>Add</button><p id=o>0</p>"
        "<button id=c onclick='setTimeout(() => o.textContent = `none`, 50)'>Clear</button><script>n = 0</script>"
    )
    for _ in range(6):
        agent.click(selector="#b", verdict="off")
    reply = agent.click(selector="#c")
    assert reply["next"] == "proceed" and '"6" -> "none"' in reply["delta"]
