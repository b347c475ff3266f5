"""An order in the demo shop, recorded and run again, and the examples in macros/."""

import json
import shutil
from pathlib import Path

import pytest

from scripts.shop.server import BREAKAGES, PASSWORD, TEAS, Shop
from tests.support.tiers import slow_except

EXAMPLES = Path(__file__).parents[2] / "macros"
STOPS = {
    "locked": (3, "url_matches"),
    "banner": (4, "delivery"),
    "stock": (5, "verdict"),
    "dead_button": (8, "verdict"),
    "payments": (9, "next"),
}


@pytest.fixture(scope="module")
def served():
    shop = Shop()
    yield shop
    shop.shutdown()
    shop.server_close()


@pytest.fixture
def shop(served):
    served.broken, served.orders = "", []
    return served


@pytest.fixture(scope="module")
def order(agent, served, tmp_path_factory):
    """Runs the recorded order from the command line, on a page of its own."""
    served.broken = ""
    agent.goto(url=f"{served.origin}/login")
    agent.fill(uid=agent.uid("textbox", "Email"), value="ada@example.org")
    agent.fill(uid=agent.uid("textbox", "Password"), value=PASSWORD)
    agent.click(uid=agent.uid("button", "Sign in"))
    agent.click(uid=agent.uid("link", "Choose"))
    agent.fill(uid=agent.uid("textbox", "Quantity"), value="3")
    agent.click(uid=agent.uid("button", "Check out"))
    agent.fill(uid=agent.uid("textbox", "Address"), value="1 Quay Street")
    agent.click(uid=agent.uid("button", "Continue"))
    agent.click(uid=agent.uid("button", "Place order"))
    path = str(tmp_path_factory.mktemp("macros") / "order.json")
    made = agent.macro(action="record", name=path, params={"tea": "Smoked oolong", "quantity": "3"})
    assert (made["steps"], made["unguarded_steps"], made["refused"]) == (10, 0, [])

    def run(tea="Smoked oolong", quantity=3):
        values = [f"--var={each}" for each in (f"tea={tea}", f"quantity={quantity}", f"password={PASSWORD}")]
        return agent.home.cli("macro", "run", path, "--page", "order", "--json", *values)

    return run


def test_the_order_runs_with_other_values(order, shop):
    done = order("Earl Grey", 2)
    assert done.returncode == 0, done.stdout
    assert shop.orders == [
        {"tea": "Earl Grey", "quantity": "2", "address": "1 Quay Street", "post": "Standard"}
    ]


@pytest.mark.slow
@pytest.mark.timeout(1200)
def test_the_order_runs_fifty_times_of_fifty(order, shop):
    failed = [done.stdout for done in (order() for _ in range(50)) if done.returncode]
    assert (failed, len(shop.orders)) == ([], 50)


@pytest.mark.parametrize("breakage", slow_except(BREAKAGES, *list(BREAKAGES)[:2]))
def test_each_breakage_stops_it_at_its_step(order, shop, breakage):
    shop.broken = breakage
    done = order()
    reply = json.loads(done.stdout)
    assert (done.returncode, reply["stopped_by"], (reply["stopped_at"], reply["guard"])) == (
        2,
        "guard",
        STOPS[breakage],
    )
    assert not shop.orders


@pytest.fixture
def example(agent, shop, tmp_path):
    def run(name, **values):
        path = shutil.copy(EXAMPLES / f"{name}.json", tmp_path)
        return agent.send("macro", action="run", name=path, vars={"shop": shop.origin, **values})

    return run


def test_the_login_example(example):
    assert example("login", email="ada@example.org", password=PASSWORD)["ok"]


def test_the_wizard_example(example, shop):
    done = example("wizard", tea="Sencha", address="2 Mill & Lane", post="Express")
    assert done["output"][0]["text"] == "Order 1042 is on its way."
    assert shop.orders == [{"tea": "Sencha", "quantity": "1", "address": "2 Mill & Lane", "post": "Express"}]


def test_the_search_example(example):
    assert "£8.00" in example("search", tea="Milk oolong")["output"][0]["text"]


def test_the_collect_example(example):
    assert [item["title"] for item in example("collect")["output"][0]["items"]] == list(TEAS)
