"""A fill is finished as a person would finish it."""

import pytest

from tests.support.agent import verdict

LOG = "<script>log = []; for (const type of ['change', 'focusout', 'submit']) addEventListener(type, e => { log.push(type); if (type === 'submit') e.preventDefault() })</script>"
FORM = f"<form><input id=i aria-label=Name><input id=j aria-label=Town><button id=b>Save</button></form>{LOG}"
DAYS = "".join(f"<span>{day}</span> " for day in range(1, 32))
PICKER = f"""<form><input id=i aria-label=Day><button>Save</button></form>{LOG}
<div id=c hidden style='position:absolute;background:#fff'>{DAYS}</div><script>
  i.onfocus = () => c.hidden = false;
  document.onmousedown = e => c.hidden = e.target !== i;
  %s</script>"""


@pytest.mark.parametrize(
    ("commit", "events"),
    [
        ("auto", ["change", "focusout"]),
        ("blur", ["change", "focusout"]),
        ("tab", ["change", "focusout"]),
        ("enter", ["change", "submit"]),
        ("none", []),
    ],
)
def test_each_way_to_commit(agent, commit, events):
    agent.open(FORM)
    reply = agent.fill(selector="#i", value="Ada", commit=commit)
    assert (reply["next"], reply["value"]["committed"], agent.js("log")) == (
        "proceed",
        commit != "none",
        events,
    )


def test_a_key_with_no_target_still_goes_to_the_field_and_change_fires_once(agent):
    agent.open(FORM)
    agent.fill(selector="#i", value="Ada")
    agent.press(key="Enter")
    assert agent.js("log") == ["change", "focusout", "submit"]
    agent.fill(selector="#i", value="Ada")
    agent.type(text=" King")
    assert agent.js("i.value") == "Ada King"


def test_a_form_commits_each_field_and_enter_only_the_last(agent):
    agent.open(FORM)
    reply = agent.fill_form(
        pairs=[{"selector": "#i", "value": "Ada"}, {"selector": "#j", "value": "Oslo"}], commit="enter"
    )
    assert [each["committed"] for each in reply["values"]] == [True, True]
    assert agent.js("log") == ["change", "focusout", "change", "submit"]


def test_what_the_field_does_on_leaving_is_read(agent):
    agent.open(
        "<input id=i aria-label=Seats onblur='value = Math.min(10, value)'><input id=j aria-label=Mail onblur='o.textContent = `Ei kelpaa`'><small id=o style=color:#c00></small>"
    )
    reply = agent.fill(selector="#i", value="25")
    assert (reply["verdict"], reply["value"]["actual"]) == ("not_kept", "10")
    assert verdict(agent.fill(selector="#j", value="ada")) == ("changed", "page_alerted", "confirm")


@pytest.mark.parametrize(
    ("html", "first"),
    [
        (
            "<input id=i oninput='s.hidden = false' onblur='s.hidden = true'><ul id=s hidden><li>Oslo</ul>",
            None,
        ),
        ("<input id=i oninput='setTimeout(() => s.innerHTML = `<li>Oslo`, 200)'><ul id=s></ul>", None),
        ("<input id=i role=combobox onblur='value = ``'>", None),
        ("<div class=tag-input><input id=i onblur='value = ``'></div>", None),
        ("<form><input id=i onchange='form.submit()'></form>", None),
        (
            "<p id=t onclick='i.hidden = false; i.focus()'>Old</p><input id=i hidden onblur='hidden = true'>",
            "#t",
        ),
    ],
)
def test_a_field_that_must_keep_focus(agent, html, first):
    agent.open(html)
    if first:
        agent.click(selector=first)
    for text in ("Os", "Osl"):
        reply = agent.fill(selector="#i", value=text)
        assert (reply["next"], reply["value"]["committed"], agent.js("document.activeElement.id")) == (
            "proceed",
            False,
            "i",
        )


@pytest.mark.parametrize(
    "takes",
    [
        "i.onblur = () => model = i.value",
        "model = ''; i.onkeydown = e => { if (e.key === 'Enter') model = i.value }; i.onblur = () => i.value = model",
    ],
)
def test_a_picker_takes_the_value_and_is_closed(agent, takes):
    agent.open(PICKER % takes)
    reply = agent.fill(selector="#i", value="2031-03-09")
    assert reply["next"] == "proceed" and "28" not in reply["delta"].replace(reply["uid"], "")
    assert agent.js("[model, c.hidden, log.includes('submit')]") == ["2031-03-09", True, False]


def test_a_format_is_kept_and_a_lost_sign_is_not(agent):
    agent.open(
        "<form onsubmit='return false'><input id=i aria-label=Sum onblur='value = `$` + Math.abs(value).toLocaleString(`en`, {minimumFractionDigits: 2})'><button>Pay</button></form>"
    )
    reply = agent.fill(selector="#i", value="1234.5")
    assert verdict(reply) == ("changed", "value_formatted", "proceed")
    assert (reply["value"]["actual"], reply["value"]["verbatim"], reply["value"]["formatted"]) == (
        "$1,234.50",
        False,
        True,
    )
    assert agent.fill(selector="#i", value="-5")["verdict"] == "not_kept"
    assert agent.fill_and_submit(fields=[{"selector": "#i", "value": "7"}], submit="button")["submitted"]


@pytest.mark.parametrize("event", ["input", "blur"])
def test_a_mask_that_listens_only_to_keys(agent, event):
    agent.open(
        """<input id=i aria-label=Code><script>
      let digits = '';
      const draw = () => i.value = digits.replace(/^(...)(?=.)/, '$1-');
      i.onkeydown = ({key}) => { digits = key === 'Delete' ? '' : /^\\d$/.test(key) ? digits + key : digits; draw(); return false };
      i.onEVENT = draw</script>""".replace("EVENT", event)
    )
    reply = agent.fill(selector="#i", value="123456")
    assert (reply["verdict_reason"], reply["value"]["actual"]) == ("value_formatted", "123-456")
