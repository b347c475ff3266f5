import json
import shutil
from pathlib import Path

import pytest
from PIL import Image

from chrome_agent.screenshot import capture
from chrome_agent.store import files
from tests.support.agent import verdict
from tests.support.paths import SAMPLES
from tests.support.tiers import slow

RED = (255, 0, 0)
PHONE = {"width": 400, "height": 700, "mobile": True, "touch": True}
FITTED = "<meta name=viewport content='width=device-width,initial-scale=1'>"


def dot(left, top, position="absolute"):
    style = f"position:{position};left:{left}px;top:{top}px;width:24px;height:16px;background:red;border:0;padding:0"
    return f"<button id=dot aria-label=Dot style='{style}' onclick='ariaLabel = `Hit`'></button>"


def sheet(width=100, height=3000):
    return f"<body style=margin:0><div style='width:{width}px;height:{height}px'></div>"


def picture(reply):
    image = Image.open(reply["path"]).convert("RGB")
    assert image.size == (reply["width"], reply["height"])
    return image


def red_box(reply):
    """Where the dot is, by the pixels alone."""
    red, green, _ = picture(reply).split()
    mask = Image.composite(
        red.point(lambda v: 255 * (v > 200)), Image.new("L", red.size), green.point(lambda v: 255 * (v < 128))
    )
    assert mask.getbbox(), "the dot is not in the picture"
    return mask.getbbox()


def red_centre(reply):
    left, top, right, bottom = red_box(reply)
    return [(left + right) / 2, (top + bottom) / 2]


@pytest.fixture
def device(agent):
    yield lambda **keys: agent.emulate(action="device", **keys) if keys else None
    agent.emulate(action="reset")


@pytest.mark.parametrize(
    ("screen", "html", "keys"),
    [
        ({}, sheet() + dot(700, 300), {"max_width": 500}),
        ({"width": 900, "height": 600, "dpr": 2}, sheet() + dot(700, 300), {}),
        (
            {"width": 900, "height": 600, "dpr": 1.5},
            sheet() + dot(700, 2500),
            {"full_page": True, "max_height": 2000},
        ),
        ({"width": 900, "height": 600, "dpr": 2}, sheet() + dot(700, 300), {"region": [650, 250, 200, 100]}),
        ({}, sheet() + dot(700, 2500), {"selector": "#dot"}),
        ({**PHONE, "dpr": 2.625}, sheet() + dot(700, 1300), {}),
        ({**PHONE, "dpr": 2}, sheet() + dot(700, 2900), {"full_page": True}),
        ({**PHONE, "dpr": 2}, FITTED + sheet(1100) + dot(900, 1500), {"full_page": True, "max_width": 1100}),
        ({**PHONE, "dpr": 2}, FITTED + sheet(1100) + dot(900, 1500), {"selector": "#dot"}),
        ({}, "<html dir=rtl>" + sheet(2500) + dot(-900, 1500), {"full_page": True}),
        ({}, "<html dir=rtl>" + sheet(2500) + dot(300, 300), {"max_width": 1000}),
    ],
)
def test_a_point_of_the_picture_is_the_point_of_the_page(agent, device, screen, html, keys):
    device(**screen)
    agent.open(html)
    shot = agent.screenshot(**keys)
    x, y = red_centre(shot)
    assert shot["width"] <= keys.get("max_width", 1e9) and shot["height"] <= keys.get("max_height", 1e9)
    seen = agent.js(
        "(r => [r.x + 12 - visualViewport.offsetLeft, r.y + 8 - visualViewport.offsetTop])(dot.getBoundingClientRect())"
    )
    mapped = [x / shot["scale"] + shot["origin"][0], y / shot["scale"] + shot["origin"][1]]
    assert mapped == pytest.approx(seen, abs=2.5)
    assert agent.probe(xy=[x, y], space="image")["name"] == "Dot"
    assert '"Hit"' in agent.click(xy=[x, y], space="image")["delta"]


def test_it_has_the_device_s_own_pixels(agent, device):
    device(width=400, height=300, dpr=2)
    agent.open(sheet(height=1000) + dot(10, 10))
    sizes = [
        picture(agent.screenshot(**keys)).size
        for keys in ({}, {"full_page": True}, {"selector": "#dot"}, {"max_width": 100}, {"max_width": 5000})
    ]
    assert sizes == [(800, 600), (800, 2000), (48, 32), (100, 75), (800, 600)]
    assert agent.js("[innerWidth, devicePixelRatio]") == [400, 2]


@pytest.mark.parametrize("position", ["absolute", "fixed"])
def test_scrolling_after_the_picture_does_not_move_its_points(agent, position):
    agent.open(sheet() + dot(300, 700, position) + "<script>scrollTo(0, 400)</script>")
    point = red_centre(agent.screenshot())
    agent.js("scrollTo(0, 1500)")
    assert '"Hit"' in agent.click(xy=point, space="image")["delta"]


def test_a_point_that_scrolling_puts_under_a_fixed_bar_is_refused(agent):
    agent.open(
        sheet()
        + dot(300, 2970)
        + "<button style='position:fixed;bottom:0;width:100%;height:80px'>Buy</button>"
    )
    point = red_centre(agent.screenshot(full_page=True))
    agent.refused("click", "not_actionable", xy=point, space="image")


@pytest.mark.parametrize(("ratio", "zoom"), [(2, 1), (1.5, 1.2)])
@pytest.mark.slow
def test_a_real_screen_s_ratio_and_the_browser_s_zoom(home, site, ratio, zoom):
    if zoom != 1:
        preferences = home.path / "profiles/default/chrome/Default/Preferences"
        preferences.parent.mkdir(parents=True)
        # Chrome counts zoom in powers of 1.2.
        preferences.write_text(json.dumps({"partition": {"default_zoom_level": {"x": 1}}}))
    agent = home.pipe(site, "--chrome-arg", f"--force-device-scale-factor={ratio}")
    for top, keys in (
        (400, {}),
        (400, {"max_width": 700}),
        (1500, {"full_page": True}),
        (1500, {"selector": "#dot"}),
    ):
        agent.open(sheet(height=2000) + dot(700, top))
        assert agent.js("devicePixelRatio") == pytest.approx(ratio * zoom)
        shot = agent.screenshot(**keys)
        left, _, right, _ = red_box(shot)
        assert right - left == pytest.approx(24 * shot["scale"], abs=2), keys
        assert '"Hit"' in agent.click(xy=red_centre(shot), space="image")["delta"], keys


def test_a_region_of_the_last_picture(agent):
    agent.open(sheet() + dot(600, 400))
    left, top, right, bottom = red_box(agent.screenshot(max_width=640))
    close = agent.screenshot(region=[left, top, right - left, bottom - top], space="image")
    assert picture(close).getcolors() == [(24 * 16, RED)]


def test_points_of_a_picture_that_no_longer_holds_are_refused(agent, device):
    agent.open(dot(0, 0), page="unseen")
    agent.refused("click", "bad_request", xy=[5, 5], space="image", page="unseen")
    agent.tabs(action="close", page="unseen")
    agent.open(dot(0, 0))
    agent.screenshot(max_width=100)
    agent.refused("click", "bad_request", xy=[150, 5], space="image")
    device(width=500, height=500)
    agent.refused("click", "stale", xy=[1, 1], space="image")
    agent.screenshot()
    agent.reload()
    agent.refused("click", "stale", xy=[1, 1], space="image")
    assert agent.js("dot.ariaLabel") == "Dot"


def test_an_element_in_a_scrolled_pane_of_a_cross_site_frame(agent, site):
    inner = site.page(
        f"<div style='height:80px;overflow:auto;position:relative'>{sheet()}{dot(50, 900)}</div>"
    )
    agent.open(f"{sheet()}<iframe src=$OTHER{inner} style='display:block;border:0;margin:20px'></iframe>")
    shot = agent.screenshot(uid=agent.uid("button", "Dot"))
    assert picture(shot).getcolors() == [(24 * 16, RED)] and "warnings" not in shot


def test_what_a_pane_hides_is_left_out_and_said(agent):
    agent.open(
        "<div style='height:50px;width:80px;overflow:hidden'><div id=t style='height:900px;background:red'>"
    )
    shot = agent.screenshot(selector="#t")
    assert picture(shot).getcolors() == [(80 * 50, RED)] and "hides a part" in shot["warnings"][0]


def test_a_page_too_tall_for_chrome_is_scaled_and_whole(agent):
    agent.open(sheet(height=40_000) + dot(600, 39_900))
    shot = agent.screenshot(full_page=True)
    assert shot["height"] == capture.MAX_SIDE and "scaled down" in shot["warnings"][0]
    assert red_centre(shot)[1] / shot["scale"] == pytest.approx(39_908, abs=4)


@pytest.mark.parametrize(
    ("keys", "kind"),
    [({"filename": "a.jpg"}, "JPEG"), ({"format": "webp", "annotate": True}, "WEBP"), ({}, "PNG")],
)
def test_formats(agent, keys, kind):
    agent.open(dot(0, 0))
    assert Image.open(agent.screenshot(**keys)["path"]).format == kind


def test_what_cannot_be_taken(agent):
    agent.open("<p id=gone hidden>x</p><p id=off style='position:absolute;left:-900px'>x</p>")
    for keys in ({"selector": "#gone"}, {"selector": "#off"}, {"region": [5000, 0, 10, 10]}):
        agent.refused("screenshot", "not_actionable", **keys)
    for keys in ({"region": [0, 0, 0, 5]}, {"selector": "p", "full_page": True}, {"max_width": 0}):
        agent.refused("screenshot", "bad_request", **keys)


def test_annotate_marks_what_shows_and_leaves_the_page_alone(agent, site, device):
    device(width=800, height=600, dpr=2)
    framed = site.page(
        "<button>Framed</button><button style='margin-top:900px;display:block'>Beyond</button>"
    )
    agent.open(
        f"{dot(500, 300)}<a href=#a>Link</a><div onclick=1 style=cursor:pointer>Tile</div><button hidden>Hidden</button>"
        f"<iframe src=$OTHER{framed}></iframe><button style='position:absolute;left:600px;top:50px'>Covered</button>"
        "<div style='position:absolute;left:550px;top:0;width:200px;height:200px;background:#eee'></div>"
        "<div style='height:20px;overflow:hidden'><button style=margin-top:50px>Clipped</button></div>"
        "<button style='position:absolute;top:1500px'>Below</button>"
        "<script>changes = 0; onload = () => new MutationObserver(() => changes++)"
        ".observe(document, {subtree: true, childList: true, attributes: true})</script>"
    )
    plain, shot = agent.screenshot(), agent.screenshot(annotate=True)
    marks = {mark["name"]: mark for mark in shot["marks"]}
    assert list(marks) == ["Dot", "Link", "Tile", "Framed"]
    assert marks["Dot"]["box"] == [1000, 600, 48, 32]
    assert marks["Framed"]["uid"] == agent.uid("button", "Framed")
    label = (1000, 575, 1030, 598)
    assert len(picture(plain).crop(label).getcolors()) == 1 < len(picture(shot).crop(label).getcolors(9999))
    assert agent.js("changes") == 0
    x, y, width, height = marks["Framed"]["box"]
    assert agent.probe(xy=[x + width / 2, y + height / 2], space="image")["name"] == "Framed"
    assert agent.screenshot(annotate=True, full_page=True)["marks"][-1]["name"] == "Below"


DRAW = "c.getContext(`2d`).fillRect(20, 20, 60, 60)"
CANVAS = "<body style=margin:0><canvas id=c style=cursor:pointer></canvas>"
SPIN = "(function spin(t) { c.width = 300; c.getContext(`2d`).fillText(t, 9, 20); requestAnimationFrame(spin) })()"


@pytest.mark.parametrize("screen", [{}, slow({**PHONE, "dpr": 2})])
@pytest.mark.parametrize(
    ("html", "expected"),
    [
        (f"<script>c.onclick = () => {DRAW}</script>", ("changed", "pixels_changed", "proceed")),
        (
            f"<div style='position:fixed;inset:0' onclick='{DRAW}'></div>",
            ("changed", "pixels_changed", "proceed"),
        ),
        ("<script>c.onclick = () => {}</script>", ("no_effect", "delivered_no_change", "confirm")),
        (f"<script>c.onpointermove = () => {DRAW}</script>", ("no_effect", "delivered_no_change", "confirm")),
        (f"<script>{SPIN}</script>", ("unknown", "unattributed_change", "inspect")),
    ],
)
def test_a_click_on_a_canvas(agent, device, screen, html, expected):
    agent.hover(xy=[390, 600])
    device(**screen)
    agent.open(CANVAS + html)
    assert verdict(agent.click(xy=[50, 50])) == expected


def test_the_stored_mapping_of_version_1(tmp_path):
    path = shutil.copy(SAMPLES / "picture-v1.json", tmp_path)
    mapping = files.load(Path(path), capture.ImageMapping, capture.VERSION)
    assert json.loads(Path(path).read_text())["version"] == 1 and mapping.to_screen(100, 40) == (60, 20)


@pytest.mark.slow
def test_scrollbars_that_take_room_do_not_shift_the_mapping(display, home, site):
    agent = home.pipe(site, "--headed", env={"DISPLAY": display})
    agent.open(sheet() + dot(0, 2500).replace("left:0px", "right:0"))
    assert agent.js("innerWidth > document.documentElement.clientWidth")
    point = red_centre(agent.screenshot(full_page=True))
    assert "Hit" in agent.click(xy=point, space="image")["delta"]
