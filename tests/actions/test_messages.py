"""Reading the page's answer: messages and their tone, questions, failures inside a 200, and what is no cause for alarm."""

import json
from urllib.parse import quote

import pytest

from tests.support.agent import verdict

PROCEED = ("changed", "tree_delta", "proceed")
ALERTED = ("changed", "page_alerted", "confirm")
TOAST = "position:fixed;top:8px;right:8px;padding:12px"
DARK = "<style>body{background:#121212;color:#eee}</style>"
FIELD = "<form onsubmit='return false'><label>Name <input id=i></label><div id=f></div></form>"


def on_click(script, extra="", label="Save"):
    return f"<button id=b>{label}</button><div id=o></div>{extra}<script>b.onclick=async()=>{{{script}}}</script>"


def click_showing(agent, markup, extra="", label="Save"):
    agent.open(on_click(f"(window.f ?? o).innerHTML=`{markup}`", extra, label))
    return agent.click(selector="#b")


def icon(fill):
    return f"<svg width=16 height=16><circle cx=8 cy=8 r=8 fill={fill} /></svg>"


@pytest.mark.parametrize(
    ("markup", "extra", "tone"),
    [
        ("<p style=color:#d32f2f>Nimi on jo käytössä</p>", "", "error"),
        ("<p style='color:oklch(0.58 0.22 27)'>名前は使われています</p>", "", "error"),
        ("<p style=color:#ffb4ab>Nimi on jo käytössä</p>", DARK, "error"),
        ("<p class=form-error>Nimi on jo käytössä</p>", "", "error"),
        ("Sorry, we could not save your changes.", "", "error"),
        (
            f"<div style='{TOAST};background:#fff'>{icon('crimson')}<span>Kiintiö täynnä</span></div>",
            "",
            "error",
        ),
        (f"<div style='{TOAST}' data-type=error>Kiintiö täynnä</div>", "", "error"),
        (f"<div style='{TOAST};background:#2196f3' class=toast>Could not save</div>", "", "error"),
        ("<div class=notice style=background:#fff3cd>Kiintiö lähes täynnä</div>", "", "warning"),
        ("<p role=alert>Kiintiö</p>", "", "unknown"),
        ("<p role=alert style='background:#1e293b;color:#fff'>Kiintiö</p>", "", "unknown"),
        ("<p role=alert style=background:#d1e7dd>Tallennettu</p>", "", "success"),
        (
            f"<div role=alert style='{TOAST};background:#222'>{icon('limegreen')}Tallennettu</div>",
            DARK,
            "success",
        ),
        ("<p role=alert>Saved successfully</p>", "", "success"),
        ("<p class='alert alert-success' style=color:green>Error report sent</p>", "", "success"),
        ("<p role=alert class='alert alert-info'>Uusi versio</p>", "", "info"),
    ],
)
def test_a_message_and_its_tone(agent, markup, extra, tone):
    reply = click_showing(agent, markup, extra)
    assert [each["tone"] for each in reply["messages"]] == [tone]
    assert verdict(reply) == (PROCEED if tone in ("success", "info") else ALERTED)


@pytest.mark.parametrize(
    ("markup", "extra"),
    [
        ("<button style='background:#d32f2f;color:#fff' class=btn-danger>Delete</button>", ""),
        ("<p style=color:#d32f2f>Balance: -12.50 EUR</p>", ""),
        ("<label>Town <span style=color:red>*</span> <input></label>", ""),
        ("<p>Two teas in your basket</p>", "<style>body{color:#b00020}</style>"),
        ("<p style=color:#b00020>Two teas in your basket</p>", "<h1 style=color:#b00020>Red Teas</h1>"),
        ("<ul><li>Login failed on Safari<li>Error when saving<li>Cannot upload</ul>", ""),
        (
            "<table><tr><td>Build 7<td><span class='badge badge-danger' style=color:red>Failed</span></table>",
            "",
        ),
        ("<p>You wrote: The upload failed again</p>", "<input value='The upload failed again'>"),
        ("<pre><span class=token style=color:#d32f2f>return</span></pre>", ""),
        ("<p style=color:#ed6c02>Ships next week</p>", ""),
        ("<h2>Help</h2>" + "<p>Some words.</p>" * 6 + "<p class='callout warning'>Back up first.</p>", ""),
    ],
)
def test_content_is_no_message(agent, markup, extra):
    reply = click_showing(agent, markup, extra)
    assert (verdict(reply), reply.get("messages")) == (PROCEED, None)


def test_the_words_of_a_section_that_opens_are_content(agent):
    agent.open(
        "<button id=b aria-expanded=false onclick='o.hidden = false'>Known faults</button><p id=o hidden>Payment failed on Safari.</p>"
    )
    assert verdict(agent.click(selector="#b")) == PROCEED


def test_a_message_names_its_field(agent):
    reply = click_showing(agent, "<small style=color:#c00>Valitse nimi</small>", FIELD)
    (message,) = reply["messages"]
    assert (message["text"], message["field"]) == ("Valitse nimi", agent.uid("textbox", "Name"))


@pytest.mark.parametrize(
    ("style", "script"),
    [
        ("#m{display:none} .tried #m{display:block}", "document.body.className='tried'"),
        ("#m{opacity:0;transition:opacity .1s} #m.on{opacity:1}", "m.className='on'"),
        ("#m{display:none}", "m.style.display='block'; setTimeout(() => m.style.display='', 300)"),
    ],
)
def test_a_message_that_is_revealed(agent, style, script):
    agent.open(on_click(script, f"<style>{style}</style><p id=m style=color:#c00>Valitse nimi</p>"))
    reply = agent.click(selector="#b")
    assert (verdict(reply), reply["messages"][0]["text"]) == (ALERTED, "Valitse nimi")


def test_the_same_refusal_twice(agent):
    agent.open(
        on_click("o.innerHTML = '<p style=color:#c00>Ei kelpaa</p>'; n.textContent++", "<p id=n>0</p>")
    )
    assert [verdict(agent.click(selector="#b")) for _ in range(2)] == [ALERTED, ALERTED]


def test_an_error_that_still_blocks_the_submit(agent):
    agent.open(
        "<form onsubmit='i.focus();return false'><input id=i aria-label=Mail><p class=error style=color:#c00>Ei kelpaa</p><button id=b>Save</button></form>"
    )
    assert verdict(agent.click(selector="#b")) == ALERTED


def test_a_widget_that_narrates_itself(agent):
    agent.open(
        "<input id=i aria-label=Town oninput='a.textContent=`3 results available`'><p id=a role=alert style='position:absolute;width:1px;height:1px;overflow:hidden'></p>"
    )
    reply = agent.fill(selector="#i", value="Os")
    assert reply["next"] == "proceed" and "alerts" not in reply


@pytest.mark.parametrize(
    ("answer", "reason", "tones"),
    [
        (
            "<ul class=errorlist style=color:#ba2121><li>That name is taken.</ul><input aria-label=Name>",
            "page_alerted",
            ["error"],
        ),
        ("<p class='alert alert-success'>Tallennettu</p>", "document_replaced", ["success"]),
        (
            "<p class='banner error' style=background:#fdd>Trial over</p><h1>Orders</h1>",
            "document_replaced",
            [],
        ),
    ],
)
def test_a_form_that_comes_back(agent, site, answer, reason, tones):
    agent.open(
        f"<p class='banner error' style=background:#fdd>Trial over</p><form method=post action={site.page(answer)}><button id=b>Save</button></form>"
    )
    reply = agent.click(selector="#b")
    assert (reply["verdict"], reply["verdict_reason"]) == ("navigated", reason)
    assert [each["tone"] for each in reply.get("messages", ())] == tones


@pytest.mark.parametrize("reading", [".then(r => r.json())", ""])
def test_a_failure_inside_a_200(agent, reading):
    body = quote(json.dumps({"errors": [{"message": "Not allowed"}]}))
    agent.open(
        on_click(
            f"o.textContent='Stored'; await fetch('/q?body={body}&header=Content-Type:application/json', {{method:'POST'}}){reading}"
        )
    )
    reply = agent.click(selector="#b")
    assert (reply["verdict_reason"], reply["requests"][0]["error"]) == ("request_failed", "Not allowed")


@pytest.mark.parametrize(
    ("label", "content", "asks"),
    [
        ("Save", "A file of that name exists. Replace it?", True),
        ("Save", "Rename the file <input aria-label=Name>", True),
        ("Tallenna", "Korvataanko tiedosto?", True),
        ("Delete…", "Delete the file?", False),
        ("Rename", "New name <input aria-label=Name>", False),
        ("Settings", "Dark theme? <input aria-label=Font><input aria-label=Size>", False),
    ],
)
def test_a_question_is_not_success(agent, label, content, asks):
    reply = click_showing(
        agent,
        f"<div role=dialog aria-modal=true>{content}<button>Cancel</button><button>Go on</button></div>",
        label=label,
    )
    assert verdict(reply) == (("changed", "page_asked", "confirm") if asks else PROCEED)
    if asks:
        assert [each["name"] for each in reply["question"]["buttons"]] == ["Cancel", "Go on"]


@pytest.mark.parametrize(
    ("script", "label", "lost"),
    [
        ("o.innerHTML = `<li>${i.value}`", "Add", False),
        (
            "await fetch('/notes', {method: 'POST', body: JSON.stringify([i.value])}); o.textContent = '1 note'",
            "Add",
            False,
        ),
        ("if (!confirm('Drop the draft?')) return", "New", False),
        ("", "Clear", False),
        ("o.textContent = 'Page 2'", "Next", True),
        ("await fetch('/seen', {method: 'POST'}); o.textContent = 'Page 2'", "Next", True),
    ],
)
def test_a_value_that_was_sent_or_discarded_is_not_lost(agent, script, label, lost):
    agent.open(on_click(f"{script}; i.value = ''", "<input id=i aria-label=Note value='Call Ada'>", label))
    reply = agent.click(selector="#b")
    assert verdict(reply) == (("changed", "values_lost", "confirm") if lost else PROCEED)
    assert [each["name"] for each in reply["values_lost" if lost else "values_cleared"]] == ["Note"]


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        (f"o.innerHTML = `<p class=toast style='{TOAST}'>Saved</p>`", "tree_delta"),
        ("await fetch('/save', {method: 'POST'}); o.textContent = 'Version 2'", "tree_delta"),
        (f"o.innerHTML = `<p class=toast style='{TOAST}'>Saving…</p>`", "still_working"),
        ("await fetch('/save', {method: 'POST'}); o.innerHTML = '<progress></progress>'", "still_working"),
    ],
)
def test_a_timer_that_only_tidies_up(agent, script, reason):
    agent.open(on_click(f"{script}; setTimeout(() => o.replaceChildren(), 2500)"))
    assert agent.click(selector="#b")["verdict_reason"] == reason


def test_a_caret_that_blinks(agent):
    agent.open("<input id=i aria-label=Code onfocus='setInterval(() => {}, 1500)'>")
    assert verdict(agent.click(selector="#i")) == ("changed", "focus_only", "proceed")


def test_a_control_that_is_drawn_anew(agent):
    agent.open("""<ul id=u></ul><script>
      const done = {Tea: false, Milk: false};
      const draw = () => u.innerHTML = Object.entries(done).filter(([name, on]) => !(on && name === 'Tea'))
        .map(([name, on]) => `<li><input type=checkbox class=${name} ${on ? 'checked' : ''}> ${name}`).join('');
      u.onchange = ({target}) => { done[target.className] = target.checked; draw() }; draw()</script>""")
    reply = agent.check(selector=".Milk")
    assert (reply["next"], reply["value"]["actual"]) == ("proceed", True)
    assert agent.check(selector=".Tea")["verdict_reason"] == "identity_unreadable"


def test_a_list_that_announces_its_own_value(agent):
    agent.open("""<div role=listbox aria-label=Fruit tabindex=0><div role=alert id=shown>Choose</div>
      <div role=option onclick='shown.textContent = this.textContent'>Pear</div>
      <div role=option onclick='shown.textContent = `Ask the shop`'>Plum</div></div>""")
    assert agent.click(role="option", name="Pear")["next"] == "proceed"
    assert agent.click(role="option", name="Plum")["verdict_reason"] == "page_alerted"


def test_a_grid_cell_that_takes_focus(agent):
    agent.open("<div role=grid><div role=row><div role=gridcell tabindex=-1>Depot</div></div></div>")
    assert verdict(agent.click(role="gridcell", name="Depot")) == ("changed", "selection_changed", "proceed")


@pytest.mark.parametrize(
    ("mark", "next_step"),
    [
        ("i.className = 'input-error'", "confirm"),
        ("w.className = 'field has-error'", "confirm"),
        ("i.className = 'no-error'", "proceed"),
    ],
)
def test_a_field_that_only_its_class_marks_as_wrong(agent, mark, next_step):
    agent.open(f'<div id=w class=field><input id=i aria-label=Delay onchange="{mark}"></div>')
    reply = agent.fill(selector="#i", value="soon")
    assert (reply["next"], "messages" in reply) == (next_step, next_step == "confirm")


@pytest.mark.parametrize(("style", "reason"), [(TOAST, "page_asked"), ("", "tree_delta")])
def test_a_question_that_floats_without_being_a_dialog(agent, style, reason):
    markup = f"<div style='{style}'><p>Go on?</p><button>No</button><button>Yes</button></div>"
    agent.open(on_click(f"o.innerHTML = `{markup}`"))
    assert agent.click(selector="#b")["verdict_reason"] == reason


def test_a_form_that_came_up_is_the_answer_whatever_timers_remain(agent):
    agent.open(on_click("o.innerHTML = '<input><button>Done</button>'; setTimeout(() => {}, 2500)"))
    assert agent.click(selector="#b")["next"] == "proceed"


def test_text_that_leaving_the_field_adds_to_a_list(agent):
    agent.open("""<input id=i aria-label=Task onkeydown=0><ul id=u></ul><script>
      i.onchange = () => { u.insertAdjacentHTML('beforeend', `<li>${i.value}`); i.value = '' }</script>""")
    assert verdict(agent.fill(selector="#i", value="Buy tea")) == ("changed", "value_taken", "proceed")
    assert verdict(agent.press(key="Enter")) == ("unchanged", "already_satisfied", "proceed")
    assert (agent.press(key="Enter")["next"], agent.js("u.textContent")) == ("confirm", "Buy tea")


def test_a_field_that_empties_itself_when_it_is_left_says_how_to_fill_it(agent):
    agent.open("""<input id=i onblur="value = ''"><input id=j oninput="value = ''"><p id=o></p><script>
      onkeydown = (event) => { if (event.key === 'Enter') o.textContent = `Added ${i.value}` }</script>""")
    left, refused = (agent.fill(selector=field, value="Buy tea") for field in ("#i", "#j"))
    assert verdict(left) == verdict(refused) == ("not_kept", "value_reverted", "stop")
    assert "commit enter" in left["verdict_hint"] and "commit" not in refused["verdict_hint"]
    assert "Added Buy tea" in agent.fill(selector="#i", value="Buy tea", commit="enter")["delta"]


def test_text_that_is_only_echoed_when_the_field_drops_it(agent):
    agent.open("<input id=i onchange='o.innerHTML = `<p>${this.value}`; this.value = ``'><div id=o></div>")
    assert agent.fill(selector="#i", value="Buy tea")["verdict"] == "not_kept"


def test_a_number_widget_whose_keys_are_heard_on_the_document(agent):
    agent.open("""<input id=i role=spinbutton><script>let held = '';
      document.oninput = () => i.value = held;
      document.onkeypress = (event) => { event.preventDefault(); i.value = held += event.key }</script>""")
    assert (agent.fill(selector="#i", value="12.5")["next"], agent.js("held")) == ("proceed", "12.5")


def test_a_tooltip_that_repeats_its_control(agent):
    name = "Options for Error in the tables"
    tooltip = f"o.innerHTML = `<div style='{TOAST}'>{name}</div>`"
    agent.open(f'<button aria-label="{name}" onclick="{tooltip}">…</button><div id=o></div>')
    assert agent.click(name=name)["next"] == "proceed"
