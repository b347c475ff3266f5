import pytest

LISTEN = "<script>events = 0; for (const type of ['pointermove', 'pointerdown', 'click', 'focusin']) addEventListener(type, () => events++, true)</script>"


@pytest.mark.parametrize(
    ("html", "delivery"),
    [
        ("<button id=t style=margin-top:3000px>Go</button>", "target_hit"),
        ("<button id=t>Go</button><div style='position:fixed;inset:0'>Cookies</div>", "intercepted"),
        ("<button id=t style='position:fixed;left:-500px'>Go</button>", "off_target"),
        ("<button id=t hidden>Go</button>", "js"),
    ],
)
def test_it_foresees_a_click_and_sends_nothing(agent, html, delivery):
    agent.open(html + LISTEN)
    assert agent.probe(selector="#t")["delivery"] == delivery
    assert agent.js("events") == 0
    assert agent.click(selector="#t")["delivery"] == delivery


def test_it_names_the_cover_and_its_buttons(agent):
    agent.open(
        "<button id=t>Go</button><div id=wall style='position:fixed;inset:0'><p style=margin:99px><button>Accept</button></div>"
    )
    reply = agent.probe(role="button", name="Go")
    assert (reply["name"], reply["intercepted_by"]["id"]) == ("Go", "wall")
    assert [each["name"] for each in reply["dismiss_with"]] == ["Accept"]


def test_a_point_names_the_control_that_it_is_in(agent):
    agent.open("<button id=t disabled><b>Pay</b></button>")
    reply = agent.probe(xy=agent.probe(selector="#t")["xy"])
    assert (reply["role"], reply["name"], reply["disabled"]) == ("button", "Pay", True)
    agent.refused("probe", "not_actionable", xy=[5000, 5])
    agent.refused("probe", "bad_request")
