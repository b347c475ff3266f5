import pytest

from chrome_agent.page import emulation
from chrome_agent.store import files
from tests.support.agent import verdict
from tests.support.paths import SAMPLES

PHONE = {"width": 412, "height": 915, "dpr": 2.625, "mobile": True, "touch": True}
FITTED = "<meta name=viewport content='width=device-width,initial-scale=1'>"
LOG = "<script>log = []; for (const type of ['touchstart', 'click', 'dblclick', 'contextmenu']) addEventListener(type, (e) => log.push(`${type} ${e.pointerType ?? ''}`.trim()))</script>"
SCREEN = "[innerWidth, devicePixelRatio, navigator.maxTouchPoints > 0]"


@pytest.fixture
def phone(agent):
    agent.emulate(action="device", **PHONE)
    yield agent
    agent.emulate(action="reset")


def test_device_status_and_reset(agent):
    agent.open(FITTED)
    before = agent.emulate(action="status")
    assert before["emulation"] is None
    reply = agent.emulate(action="device", label="Pixel", **PHONE)
    assert reply["emulation"] == {**PHONE, "orientation": "portrait", "label": "Pixel"}
    assert (
        reply["effective"]["viewport"] == {"width": 412, "height": 915}
        and reply["effective"]["coarse_pointer"]
    )
    assert agent.js(SCREEN) == [412, 2.625, True]
    assert agent.emulate(action="status") == reply
    turned = agent.emulate(action="device", width=900, height=400)["effective"]
    assert (turned["orientation"], turned["touch"], turned["dpr"]) == ("landscape", False, 1)
    assert agent.emulate(action="reset") == before


def test_bad_devices(agent):
    for keys in ({"width": 400}, {"width": 0, "height": 5}, {"width": 9000, "height": 9000, "dpr": 3}):
        agent.refused("emulate", "bad_request", action="device", **keys)
    agent.refused("emulate", "bad_request", action="reset", touch=True)


def test_a_picture_of_the_whole_page_leaves_it_a_phone(phone):
    phone.open(f"{FITTED}<div style=height:3000px></div>")
    before = phone.emulate(action="status")
    phone.screenshot(full_page=True)
    assert phone.emulate(action="status") == before and before["effective"]["coarse_pointer"]


def test_other_pages_are_left_alone(phone):
    phone.open(FITTED, page="desk")
    assert phone.js(SCREEN, page="desk")[1:] == [1, False]
    phone.tabs(action="close", page="desk")


def test_clicks_and_checks_are_taps(phone):
    phone.open(f"{FITTED}<label><input type=checkbox id=c>Agree</label>{LOG}")
    assert phone.check(selector="#c")["value"]["actual"] is True
    again = phone.click(selector="#c")
    assert again["message"].startswith("Tapped") and again["delivery"] == "target_hit"
    # Two commands are two single taps, however fast they come.
    assert phone.js("log.splice(0)") == ["touchstart", "click touch"] * 2
    phone.dblclick(selector="#c")
    assert phone.js("log.splice(0)") == [*["touchstart", "click touch"] * 2, "dblclick"]
    phone.click(selector="#c", button="right")
    assert phone.js("log") == ["contextmenu mouse"]


def test_verdicts_of_taps(phone):
    phone.open(
        f"{FITTED}<p><button id=dead>Dead</button><p><button id=late onclick='setTimeout(() => textContent = `Done`, 200)'>Late</button>"
        "<p><button id=held ontouchend='event.preventDefault(); textContent = `Held`'>Hold</button><p><a id=a href=/next>Next</a>"
        "<p style=position:relative><button id=under>Under</button><span style='position:absolute;inset:-30px 0' onclick='window.got = 1'></span>"
        "<style>p { margin: 60px }</style>"
    )
    assert verdict(phone.click(selector="#dead")) == ("no_effect", "delivered_no_change", "confirm")
    assert '"Done"' in phone.click(selector="#late")["delta"]
    assert '"Held"' in phone.click(selector="#held")["delta"]
    phone.refused("click", "intercepted", selector="#under", on_intercept="refuse")
    assert phone.js("window.got") is None
    assert phone.click(selector="#under")["verdict"] == "intercepted"
    assert phone.click(selector="#a")["verdict"] == "navigated"


@pytest.mark.parametrize("touch", [True, False])
@pytest.mark.parametrize(
    "head", ["", FITTED, "<meta name=viewport content='width=device-width,initial-scale=2'>"]
)
@pytest.mark.slow
def test_the_pointer_lands_at_any_page_scale(phone, site, head, touch):
    phone.emulate(action="device", **{**PHONE, "touch": touch})
    button = (
        "<button onclick='textContent += `!`' style='position:absolute;left:{}px;top:{}px'>{}</button>".format
    )
    framed = site.page(button(60, 40, "Framed"))
    phone.open(
        f"{head}<div style='width:1200px;height:3000px'></div>{button(1000, 1200, 'Far')}{button(20, 20, 'Near')}"
        f"<iframe src=$OTHER{framed} style='position:absolute;left:700px;top:1900px'></iframe>"
    )
    for name in ("Far", "Near", "Framed"):
        reply = phone.click(role="button", name=name)
        assert (reply["delivery"], f'"{name}!"' in reply["delta"]) == ("target_hit", True), reply


@pytest.mark.slow
def test_it_is_kept_across_processes(home, site):
    url = site.origin + site.page(
        f"{FITTED}<button style='margin:100px' ontouchstart='textContent = `Touched`'>Tap</button>"
    )
    alone = {"env": {"CHROME_AGENT_RESIDENT": "0"}}
    home.cli("emulate", "device", "--width", 412, "--height", 915, "--dpr", 2, "--mobile", "--touch", **alone)
    home.cli("goto", url, **alone)
    x, y, width, height = home.json("screenshot", "--annotate", **alone)["marks"][0]["box"]
    tapped = home.json("click", "--xy", f"{x + width / 2},{y + height / 2}", "--space", "image", **alone)
    assert "Touched" in tapped["delta"]
    assert home.json("eval", SCREEN)["result"] == [412, 2, True]
    # A process that leaves takes Chrome's emulation with it, from under the resident engine.
    home.cli("inspect", **alone)
    assert home.json("eval", SCREEN)["result"] == [412, 2, True]
    home.cli("emulate", "reset", **alone)
    assert home.json("eval", SCREEN)["result"] == [1280, 1, False]

    stored = home.path / "profiles/default/pages/default/emulation.json"
    stored.write_text('{"version": 99}')
    assert "emulation.json" in home.json("inspect", **alone)["error"]
    assert stored.read_text() == '{"version": 99}'


def test_the_stored_device_of_version_1():
    sample = SAMPLES / "emulation-v1.json"
    assert files.load(sample, emulation.EmulationFile, emulation.VERSION).device.dpr == 2.625
