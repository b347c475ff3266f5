"""select in dropdowns whose ARIA is missing, partial or only a stand-in."""

import pytest

ROWS = "<div>Chile</div><div>Ghana</div><div>Peru</div>"
MENU = "position:absolute;background:white;width:200px"


def dropdown(on_choice="s.textContent = event.target.textContent", face="style='cursor:pointer'"):
    return (
        f"<p>Peru</p><div id=s {face} onclick='l.hidden = !l.hidden'>Pick</div>"
        f"<div id=l hidden style='{MENU}' onclick='{on_choice}; l.hidden = true'>{ROWS}</div>"
    )


# Applies its ticks as it closes, and Escape does nothing to it.
PICKER = f"""<div data-mode=multiple style='width:200px'>
<div id=s class=dropdown role=combobox aria-controls=l tabindex=0><b onclick='toggle()'  style='display:block'>Labels</b>
<div id=l role=listbox hidden style='{MENU}'><input id=q oninput='filter()'>
<div id=rows onclick='event.target.closest(".item").classList.toggle("checked")'>
<a class=item style='display:block' onclick='cleared = true'>Clear labels</a>
<a class='item checked' style='display:block'>bug</a><a class=item style='display:block'>docs<br><small>Manuals</small></a>
<a class=item style='display:block'>idea</a></div></div></div><div id=o><span class=label>bug</span></div></div><script>
filter = () => {{ for (const row of rows.children) row.style.display = row.textContent.includes(q.value) ? 'block' : 'none' }}
toggle = () => {{
  l.hidden = !l.hidden
  if (l.hidden) o.innerHTML = [...l.querySelectorAll('.checked')].map(row => `<span class=label>${{row.firstChild.data}}</span>`).join('')
}}
s.onclick = event => event.target === s && toggle()
</script>"""


def test_plain_divs(agent):
    agent.open(dropdown())
    assert (
        "'Chile', 'Ghana', 'Peru'" in agent.refused("select", "not_found", selector="#s", value="Oz")["hint"]
    )
    assert agent.js("[l.hidden, s.textContent]") == [True, "Pick"]
    assert agent.select(selector="#s", value="Peru")["next"] == "proceed"
    assert agent.js("s.textContent") == "Peru"


def test_a_choice_that_is_ignored(agent):
    agent.open(dropdown(on_choice=""))
    assert agent.select(selector="#s", value="Peru")["verdict"] == "not_kept"


def test_one_that_is_open_already(agent):
    agent.open(f"<div style='width:200px'>{dropdown()}</div>")
    agent.click(selector="#s")
    assert agent.select(selector="#s", value="Ghana")["next"] == "proceed"
    assert agent.js("s.textContent") == "Ghana"


def test_in_a_form_command(agent):
    agent.open(dropdown())
    assert agent.fill_form(pairs=[{"selector": "#s", "value": "Chile"}])["next"] == "proceed"
    assert agent.js("s.textContent") == "Chile"


def test_a_failure_leaves_the_dialog_around_it_open(agent):
    agent.open(f"<dialog id=d style='height:200px'>{dropdown()}</dialog><script>d.showModal()</script>")
    agent.refused("select", "not_found", selector="#s", value="Oz")
    assert agent.js("[d.open, l.hidden]") == [True, True]


def test_an_ordinary_button_is_not_clicked(agent):
    agent.open("<button id=s style='cursor:pointer' onclick='window.clicked = true'>Delete</button>")
    agent.refused("select", "not_actionable", selector="#s", value="Peru")
    assert agent.js("window.clicked ?? false") is False


def test_a_listbox_that_only_stands_in_for_the_drawn_rows(agent):
    agent.open(
        f"""<div style='position:relative;width:200px' onclick='p.hidden = false'>
        <input id=s role=combobox readonly aria-controls=l style='width:100%;opacity:0'>
        <span id=o style='position:absolute;inset:0'>Pick</span></div><div id=p hidden style='{MENU}'>
        <div id=l role=listbox style='height:0;overflow:hidden'><div role=option>Chile</div></div>
        <div onclick='o.textContent = event.target.textContent; p.hidden = true'>{ROWS}</div></div>"""
    )
    assert agent.select(selector="#s", value="Peru")["next"] == "proceed"
    assert agent.js("o.textContent") == "Peru"


def test_a_label_picker(agent):
    agent.open(PICKER)
    agent.refused("select", "not_found", selector="#s", value=["docs", "nonsense"])
    assert agent.js("[l.hidden, q.value, o.textContent]") == [True, "", "bug"]
    reply = agent.select(selector="#s", value=["docs", "idea"])
    assert (reply["next"], reply["value"]["actual"]) == ("proceed", ["docs", "idea"])
    assert agent.js("[l.hidden, o.textContent, window.cleared ?? false]") == [True, "docsidea", False]


@pytest.mark.parametrize(
    ("command", "field"),
    [
        ("select", "<select id=s><option>S<option>Peru</select>"),
        ("select", dropdown()),
        ("fill", "<input id=s type=text>"),
    ],
    ids=["native", "custom", "text"],
)
def test_an_inert_field_is_refused(agent, command, field):
    agent.open(f"<div inert>{field}</div>")
    assert "inert" in agent.refused(command, "not_actionable", selector="#s", value="Peru")["error"]
