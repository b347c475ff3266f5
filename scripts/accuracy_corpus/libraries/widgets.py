"""Libraries that supply one widget."""

from ..steps import click, fill, keys, press, select
from .declare import fills, in_dark, is_refused, library, refused, saves, scroll_to, sets

CODE = "if (ready) {\n  start();\n}"
SCROLLER = "[data-virtuoso-scroller]"
SELECT_ALL = press("ControlOrMeta+a")

SUITES = [
    library(
        "autonumeric",
        fills("dollars", "textbox:Price", "1234.5", price=1234.5),
        fills("euros", "textbox:Betrag", "1234,5", betrag=1234.5),
        refused(fills("sign-dropped", "textbox:Quantity", "-7", quantity=7)),
        refused(fills("above-maximum", "textbox:Discount", "75", discount=7)),
    ),
    library(
        "codemirror5",
        sets(
            "fill",
            fill("textbox:Script", CODE),
            by_hand=[click(".CodeMirror"), SELECT_ALL, keys("if (ready) {\nstart();")],
            code=CODE,
        ),
        sets("type", keys(" run();"), setup=[click(".CodeMirror")], code="old(); run();"),
        sets("delete", press("Backspace"), setup=[click(".CodeMirror")], code="old()"),
    ),
    library(
        "inputmask",
        fills("phone", "textbox:Phone", "5550100123", phone="5550100123"),
        fills("plate", "textbox:Plate", "AB123", plate="AB123"),
        fills("date", "textbox:Expiry", "09/03/2031", expiry="09/03/2031"),
        refused(fills("digits-dropped", "textbox:Zip", "1234567", zip="12345")),
    ),
    library(
        "jquery-terminal",
        sets("command", keys("deploy shop\n"), setup=[click(".terminal")], deployed="shop"),
        refused(
            sets("unknown-command", press("Enter"), setup=[click(".terminal"), keys("ship")], refused=True)
        ),
    ),
    library(
        "nouislider",
        sets(
            "fill",
            fill("slider:Distance", "30"),
            by_hand=[press("ArrowRight", "slider:Distance")],
            distance=30,
        ),
        sets("key", press("ArrowLeft", "slider:Distance"), distance=10),
        sets(
            "upper-handle",
            fill("slider:Highest price", "70"),
            by_hand=[press("ArrowLeft", "slider:Highest price")],
            price=[20, 70],
        ),
    ),
    library(
        "pikaday",
        fills("fill", "textbox:Arrival", "2031-03-09", arrival="2031-03-09"),
        refused(fills("after-last-day", "textbox:Departure", "2031-06-01", departure="2031-03-31")),
        sets("open", click("textbox:Arrival"), arrivalOpen=True),
        sets("pick-day", click("button:12"), setup=[click("textbox:Arrival")], arrival="2031-03-12"),
    ),
    library(
        "react-toastify",
        saves("success", "button:Save"),
        saves("information", "button:Subscribe"),
        saves("promise-japanese", "button:Upload"),
        sets("success-about-failures", click("button:Clear"), cleared=True),
        is_refused("error-spanish", "button:Transfer"),
        is_refused("warning", "button:Book"),
        in_dark(saves("success", "button:Save")),
    ),
    library(
        "react-virtuoso",
        sets("near-row", click("button:Customer 4"), open="Customer 4"),
        sets(
            "far-row",
            click("button:Customer 450"),
            by_hand=[*scroll_to(SCROLLER, 445 * 32, "Customer 450"), click("button:Customer 450")],
            open="Customer 450",
        ),
    ),
    library(
        "slim-select",
        sets(
            "select",
            select("#one .ss-main", "Norway"),
            by_hand=[click("#one .ss-main"), click(".ss-open-below .ss-option:nth-child(6)")],
            country=["Norway"],
        ),
        sets(
            "select-several",
            select("#many .ss-main", ["Ghana"]),
            by_hand=[click("#many .ss-main"), click(".ss-open-below .ss-option:nth-child(3)")],
            markets=["Ghana"],
        ),
    ),
    library(
        "toastr",
        saves("success-turkish", "button:Kaydet"),
        is_refused("error-turkish", "button:Gönder"),
        is_refused("warning", "button:Move"),
    ),
]
