"""Ten ways for an order in a small shop to go wrong, for the report and the dashboard to explain."""

import json
from typing import NamedTuple

SHOP = """<title>Leaf & Kettle</title><style>
body { margin: 0; font: 22px/1.5 sans-serif; color: #222; background: #fbf8f2 }
header { padding: 18px 60px; color: #fff; background: #35543b; font-size: 30px }
main { padding: 10px 60px } label { display: block; margin: 14px 0 } input, button { font: inherit; padding: 6px 18px }
[role=alert] { color: #b00020; width: fit-content }
aside { position: fixed; inset: 330px 0 auto; padding: 50px 60px; color: #fff; background: #222e }
</style><header>Leaf & Kettle</header><main><h1>Your basket</h1><form id=order>
<label>Quantity <input id=quantity value=1></label><label>Email <input id=email type=email></label>
<button id=pay>Place order</button></form><p id=said></p></main><script>
const alarm = (text) => (said.innerHTML = `<p role=alert>${text}</p>`);
order.onsubmit = (event) => { event.preventDefault(); window.submitted?.() };
</script>"""
PAY = {"cmd": "click", "role": "button", "name": "Place order"}


class Case(NamedTuple):
    steps: list
    # What a reader must find on the report's first screen, and in the dashboard's row.
    in_report: list
    in_row: list


def cases(site, folder):
    def shop(script="", html=""):
        return {"cmd": "goto", "url": site.origin + site.page(f"{SHOP}{html}<script>{script}</script>")}

    def post(name, answer, query):
        path = site.file(json.dumps({"error": answer}).encode(), "application/json", f"/api/{name}")
        return f"fetch('{path}?{query}', {{method: 'POST'}}).then((answer) => answer.text())"

    macro = folder / "checkout.json"
    renamed = [shop("pay.textContent = 'Place your order'"), PAY | {"timeout": 0.5}]
    macro.write_text(json.dumps({"name": "checkout", "steps": [{"do": each} for each in renamed]}))
    terms = "<p>" + "Loose tea is packed to order and keeps for a year in a closed tin. " * 12
    gate = f"late-{folder.name}"
    return {
        "covered": Case(
            [shop(html="<aside id=cookies>We use cookies. <button>Only necessary</button></aside>"), PAY],
            ["covered by <aside#cookies>", "We use cookies"],
            ["intercepted", "We use cookies"],
        ),
        "rewritten": Case(
            [
                shop("quantity.oninput = () => (quantity.value = Math.min(quantity.value, 5))"),
                {"cmd": "fill", "role": "textbox", "name": "Quantity", "value": "12"},
            ],
            ['was given "12", and holds "5"', "Requested in Quantity"],
            ["not_kept", "value_rewritten", "was given 2 characters, and holds 1"],
        ),
        "server": Case(
            [
                shop(
                    f"submitted = () => {post('pay', 'card_declined', 'status=502')}.then(() => alarm('Payment failed.'))"
                ),
                PAY,
            ],
            ["POST /api/pay answered 502", "Payment failed.", "card_declined"],
            ["request_failed", "POST /api/pay answered 502"],
        ),
        "invalid": Case(
            [shop("email.required = true"), PAY], ["Email is invalid"], ["form_invalid", "Email is invalid"]
        ),
        "script": Case(
            [shop("submitted = () => { console.error('No basket in storage'); window.basket.total() }"), PAY],
            ["reading 'total'", "No basket in storage"],
            ["reading 'total'"],
        ),
        "missing-page": Case(
            [
                {
                    "cmd": "goto",
                    "url": site.origin + site.page("<h1>No such page</h1>", "/teas/sencha") + "?status=404",
                }
            ],
            ["HTTP 404", "/teas/sencha"],
            ["HTTP 404"],
        ),
        "assertion": Case(
            [
                shop(
                    "submitted = () => (document.querySelector('#total').textContent = 'Total: 21.50 EUR')",
                    f"{terms}<p id=total>",
                ),
                PAY,
                {"cmd": "assert", "what": "text", "contains": "Total: 18.50 EUR"},
            ],
            ["Total: 18.50 EUR", "Total: 21.50 EUR"],
            ["assertion_failed", "Total: 18.50 EUR", "Total: 21.50 EUR"],
        ),
        "nested": Case(
            [{"cmd": "macro", "action": "run", "name": str(macro)}],
            ["step 0.1", "Place order", "Place your order"],
            ["not_found", "Place order"],
        ),
        "sold-out": Case(
            [
                shop(
                    f"submitted = () => {{ said.textContent = 'Order placed'; setTimeout(() => {post('stock', 'sold_out', f'status=409&hold={gate}')}"
                    ".then(() => alarm('Sencha is sold out.')), 1500) }"
                ),
                PAY,
                {"cmd": "eval", "expression": f"void fetch('/?release={gate}')"},
                {"cmd": "wait", "text": "sold out"},
            ],
            ["step 1", "POST /api/stock answered 409", "Sencha is sold out."],
            ["late · request_failed", "POST /api/stock answered 409"],
        ),
        "refused": Case(
            [{"cmd": "macro", "action": "run", "name": str(folder / "gone.json")}],
            ["gone.json"],
            ["not_found", "gone.json"],
        ),
    }


def run(agent, name, case, report):
    """Run a case with a report. That of a macro which cannot start is the macro's own."""
    if name == "refused":
        return agent.send(**case.steps[0], report=str(report), task=name)
    steps = [*case.steps, {"cmd": "assert", "what": "text", "contains": "Thank you"}]
    return agent.send("batch", commands=steps, strict=name != "sold-out", report=str(report), task=name)


def view_as(agent, width, height, scheme):
    agent.cdp(
        method="Emulation.setDeviceMetricsOverride",
        params={"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False},
    )
    agent.cdp(
        method="Emulation.setEmulatedMedia",
        params={"features": [{"name": "prefers-color-scheme", "value": scheme}]},
    )


# The text that can be read without scrolling.
FIRST_SCREEN = """(() => {
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), range = new Range(), seen = [];
  while (walker.nextNode()) {
    range.selectNode(walker.currentNode);
    const box = range.getBoundingClientRect();
    if (walker.currentNode.parentElement.checkVisibility() && box.height && box.bottom <= innerHeight) seen.push(walker.currentNode.data);
  }
  return seen.join(' ');
})()"""
# The elements that reach beyond the screen, or whose content is clipped sideways.
CUT_OFF = """[...document.querySelectorAll('html, body *:not(.glimpse, .frame, .outline)')]
  .filter((each) => each.checkVisibility() && (each.getBoundingClientRect().right > innerWidth + 1 || each.scrollWidth > each.clientWidth + 1 && each.clientWidth))
  .map((each) => each.outerHTML.slice(0, 80))"""
IS_DARK = "getComputedStyle(document.body).backgroundColor.match(/\\d+/g).every((part) => part < 60)"
