"""Libraries that supply a whole interface."""

from ..steps import check, click, fill, keys, press, select, uncheck
from .declare import asks, fills, in_dark, is_refused, library, refused, saves, selects, sets

RIGHT = press("ArrowRight")

MANTINE = library(
    "mantine",
    selects("select", "textbox:Country", "Norway", country="Norway"),
    sets(
        "select-several",
        select("textbox:Markets", ["Ghana", "Peru"]),
        by_hand=[click("textbox:Markets"), click("option:Ghana"), click("option:Peru")],
        markets=["Ghana", "Peru"],
    ),
    fills("number", "textbox:Seats", "4", seats=4),
    refused(fills("number-clamped", "textbox:Seats", "25", seats=10)),
    fills("money", "textbox:Budget", "12500", budget=12500),
    sets(
        "slider",
        fill("slider:Volume", "42"),
        by_hand=[press("ArrowRight", "slider:Volume"), RIGHT],
        volume=42,
    ),
    sets(
        "one-time-code",
        fill(".mantine-PinInput-input", "493817"),
        by_hand=[click(".mantine-PinInput-input"), keys("493817")],
        code="493817",
    ),
    sets("switch", check("switch:Weekly digest"), by_hand=[click(".mantine-Switch-label")], digest=True),
    sets("pagination", click("button:3"), page=3),
    saves("form-sent-and-cleared", "button:Invite", fill("textbox:Email", "ada@example.com")),
    is_refused("form-invalid", "button:Invite"),
    is_refused("error-toast-german", "button:Publish"),
    in_dark(saves("success-toast", "button:Invite", fill("textbox:Email", "ada@example.com"))),
    sets("open-dialog", click("button:Edit profile"), editing=True),
    sets("close-dialog", press("Escape"), setup=[click("button:Edit profile")], editing=False),
    sets("negative-sum", click("button:Add expense"), balance=-30),
)

VUETIFY = library(
    "vuetify",
    sets("tab", click("tab:Billing"), tab="billing"),
    selects("select", ".v-select .v-field", "Norway", country="Norway"),
    sets(
        "autocomplete-virtual",
        select("#customer", "Customer 450"),
        by_hand=[click("#customer"), keys("Customer 450"), click(".v-overlay--active .v-list-item")],
        customer="Customer 450",
    ),
    sets("checkbox", check("checkbox:Accept the terms"), terms=True),
    sets(
        "one-time-code",
        keys("493817", ".v-otp-input input"),
        by_hand=[click(".v-otp-input input"), *map(press, "493817")],
        code="493817",
    ),
    fills("text", "#name", "Ada", owner="Ada"),
    saves("success-snackbar", "[type=submit]", fill("#name", "Ada")),
    is_refused("form-invalid-spanish", "[type=submit]"),
    is_refused("error-snackbar", "form + button"),
    in_dark(is_refused("error-snackbar", "form + button")),
    sets("accordion-of-bugs", click("button:Known issues"), panel=0),
)

NAIVE_UI = library(
    "naive-ui",
    sets(
        "select-without-aria",
        select("#country", "Ghana"),
        by_hand=[click("#country"), click(".n-base-select-option:nth-child(3)")],
        country="Ghana",
    ),
    sets(
        "select-virtual",
        select("#customer", "Customer 450"),
        by_hand=[click("#customer"), keys("Customer 450"), click(".n-base-select-option")],
        customer="Customer 450",
    ),
    fills("date", "#due input", "2031-03-09", due="2031-03-09"),
    refused(fills("number-clamped", "#seats input", "25", seats=10)),
    refused(fills("invalid-on-blur", "#phone input", "call me", refused=True)),
    sets("uncheck", uncheck("checkbox:Remember me"), remember=False),
    saves("success-message-chinese", "button:保存"),
    is_refused("error-message-chinese", "button:发送"),
    asks("question", "button:Publish"),
    saves("answer-question", "button:Overwrite", click("button:Publish")),
)

REACT_ARIA = library(
    "react-aria",
    selects("select", ".react-aria-Select button", "Norway", country="Norway"),
    sets(
        "combobox",
        select("combobox:Origin", "Peru"),
        by_hand=[click("combobox:Origin"), keys("Pe"), click("option:Peru")],
        origin="Peru",
    ),
    sets(
        "segmented-date",
        fill("group:Birthday", "1990-03-09"),
        by_hand=[click("[data-type=month]"), keys("03091990")],
        birthday="1990-03-09",
    ),
    sets(
        "date-segments-typed",
        keys("03091990", "[data-type=month]"),
        by_hand=[click("[data-type=month]"), *map(press, "03091990")],
        birthday="1990-03-09",
    ),
    fills("currency", "textbox:Price", "1234.5", price=1234.5),
    sets(
        "slider",
        fill("slider:Opacity", "32"),
        by_hand=[press("ArrowRight", "slider:Opacity"), RIGHT],
        opacity=32,
    ),
    sets("open-menu", click("button:Actions"), menu=True),
    sets("tab-named-failed", click("tab:Failed"), tab="failed"),
    is_refused("form-invalid", "button:Register"),
)

MATERIAL_WEB = library(
    "material-web",
    fills("text", "textbox:City", "Oslo", city="Oslo"),
    sets(
        "select",
        select("combobox:Country", "Ghana"),
        by_hand=[click("#country"), click("[value=Ghana]")],
        country="Ghana",
    ),
    sets("checkbox", check("checkbox:Gift wrap"), by_hand=[click("#gift")], gift=True),
    sets("switch", check("switch:Wi-Fi"), by_hand=[click("#wifi")], wifi=True),
    sets("radio", check("radio:Express"), by_hand=[click("#express")], express=True),
    sets(
        "slider",
        fill("slider:Volume", "52"),
        by_hand=[press("ArrowRight", "slider:Volume"), RIGHT],
        volume=52,
    ),
    is_refused("field-error", "button:Check address"),
)

UIKIT = library(
    "uikit",
    sets("tab", click("#security a"), tab=True),
    sets("accordion", click("button:Shipping"), shipping=True),
    sets("menu-with-red-item", click("#more-button"), menu=True),
    sets("open-dialog", click("[uk-toggle]"), details=True),
    sets("close-dialog", click(".uk-modal-close"), setup=[click("[uk-toggle]")], details=False),
    saves("success-notification-french", "#save"),
    is_refused("error-notification-french", "#pay"),
    asks("question", "#send"),
)

BULMA = library(
    "bulma",
    sets("native-select", select("combobox:Plan", "Team"), by_hand=[keys("T", "select")], plan="Team"),
    fills("green-help-russian", "textbox:Username", "ada", user="ada"),
    refused(fills("red-help-russian", "textbox:Username", "admin", refused=True)),
    in_dark(refused(fills("red-help-russian", "textbox:Username", "admin", refused=True))),
    sets("enter-adds-item", press("Enter"), setup=[fill("#note", "Buy milk")], note="Buy milk"),
    sets("own-text-like-error", press("Enter"), setup=[fill("#note", "Error: failed")], note="Error: failed"),
    saves("success-banner", "button:Save"),
    is_refused("warning-banner", "button:Reserve"),
    is_refused("graphql-errors", "button:Rename"),
    is_refused("success-false", "button:Sync"),
    is_refused("status-500", "button:Export"),
    sets("bug-titles", click("button:Show bugs"), bugs=True),
    sets("clipboard", click("button:Copy link"), copied=True),
    sets("storage", click("button:Keep draft"), draft=True),
)

SUITES = [BULMA, MANTINE, MATERIAL_WEB, NAIVE_UI, REACT_ARIA, UIKIT, VUETIFY]
