"""Held out: do not read these, or tune anything to them, before the score at first sight is taken."""

from ..steps import appears, check, click, fill, keys, press, retype, select
from .declare import asks, fills, is_refused, library, refused, saves, scroll_to, selects, sets

CELL = ".tabulator-cell[tabulator-field=credit]"
DRAWN = [appears(CELL)]

SUITES = [
    library(
        "air-datepicker",
        fills("fill", "textbox:Start", "2031-03-09", start="2031-03-09"),
        sets("open", click("textbox:Start"), open=True),
        sets("pick-day", click("[data-date='12']"), setup=[click("textbox:Start")], start="2031-03-12"),
    ),
    library(
        "cleave",
        fills("blocks", "textbox:Account", "123456789012", account="123456789012"),
        fills("thousands", "textbox:Amount", "1234567.5", amount="1234567.5"),
        refused(fills("sign-dropped", "textbox:Amount", "-40", amount="40")),
        refused(fills("time-clamped", "textbox:Time", "2530", time="2330")),
    ),
    library(
        "downshift",
        selects("select", "combobox:Country", "Norway", country="Norway"),
        selects("combobox", "combobox:Origin", "Peru", origin="Peru"),
        sets("suggestions", keys("Pe", "combobox:Origin"), offered=["Peru"]),
        sets("pick-suggestion", click("option:Peru"), setup=[fill("combobox:Origin", "Pe")], origin="Peru"),
    ),
    library(
        "fomantic",
        sets(
            "select",
            select("#country", "Ghana"),
            by_hand=[click("#country"), click("[data-value=Ghana]")],
            country="Ghana",
        ),
        sets("checkbox", check("checkbox:Public"), by_hand=[click("[for=public]")], public=True),
        sets("accordion-with-red-button", click(".accordion .title"), zone=True),
        is_refused("form-invalid", "button:Create"),
        saves("success-toast", "button:Create", fill("textbox:Title", "Pier")),
        is_refused("error-toast-finnish", "button:Sync"),
    ),
    library(
        "notistack",
        saves("success-polish", "button:Save"),
        saves("information", "button:Export"),
        is_refused("error-polish", "button:Publish"),
        is_refused("warning", "button:Archive"),
    ),
    library("notyf", saves("success-korean", "button:저장"), is_refused("error-korean", "button:전송")),
    library(
        "primereact",
        selects("select", "#country", "Ghana", country="Ghana"),
        sets(
            "select-virtual",
            select("#customer", "Customer 200"),
            by_hand=[
                click("#customer"),
                *scroll_to(".p-virtualscroller", 198 * 38, "Customer 200"),
                click("option:Customer 200"),
            ],
            customer="Customer 200",
        ),
        sets(
            "select-several",
            select("#markets", ["Canada", "Ghana"]),
            by_hand=[click("#markets"), *(click(f".p-multiselect-item:nth-child({n})") for n in (2, 3))],
            markets=["Canada", "Ghana"],
        ),
        fills("date", "#due", "2031-03-09", day="2031-03-09"),
        fills("currency", "#price", "1234.5", price=1234.5),
        refused(fills("number-clamped", "#seats", "25", seats=10)),
        sets(
            "one-time-code",
            fill(".p-inputotp input", "4938"),
            by_hand=[click(".p-inputotp input"), *map(press, "4938")],
            code="4938",
        ),
        sets(
            "slider", fill("slider:Volume", "51"), by_hand=[press("ArrowRight", "slider:Volume")], volume=51
        ),
        sets("checkbox", check("checkbox:Terms"), terms=True),
        sets("pagination", click("button:Next Page"), first=10),
        sets("tab-with-red-tag", click("tab:Stock"), tab=1),
        saves("success-toast-dark", "button:Salva"),
        is_refused("error-toast-dark", "button:Invia"),
        asks("question", "button:Move"),
    ),
    library(
        "quasar",
        selects("select", ".country", "Ghana", country="Ghana"),
        fills("mask", "textbox:Phone", "5550100123", phone="5550100123"),
        fills("debounced", "textbox:Search", "boats", search="boats"),
        sets("toggle", check("switch:Alerts"), alerts=True),
        sets("expand", click(".q-expansion-item .q-item"), advanced=True),
        is_refused("form-invalid-portuguese", "button:Guardar"),
        saves("success-toast", "button:Guardar", fill("textbox:Nome", "Ada")),
        is_refused("error-toast", "button:Pagar"),
        sets("open-dialog", click("button:Share"), sharing=True),
    ),
    library(
        "tabulator",
        sets("sort", click(".tabulator-col-title"), setup=DRAWN, sorted="name"),
        sets("select-row", click("gridcell:Customer 3"), setup=DRAWN, selected="Customer 3"),
        sets(
            "far-row",
            click("gridcell:Customer 200"),
            setup=DRAWN,
            by_hand=[
                *scroll_to(".tabulator-tableholder", 4800, "Customer 200"),
                click("gridcell:Customer 200"),
            ],
            selected="Customer 200",
        ),
        sets("fill-cell", fill(CELL, "55"), setup=DRAWN, by_hand=retype(CELL, "55", "Enter"), credit=55),
        refused(
            sets("invalid-cell", press("Enter"), setup=[*DRAWN, *retype(CELL, "500", None)], refused=True)
        ),
    ),
    library(
        "trix",
        fills("fill", "textbox:Body", "Dear Ada", text="Dear Ada"),
        sets("type", keys(" two"), setup=[click("textbox:Body")], text="Draft two"),
        sets(
            "bold",
            click("[data-trix-attribute=bold]"),
            setup=[click("textbox:Body"), press("ControlOrMeta+a")],
            bold=True,
        ),
    ),
]
