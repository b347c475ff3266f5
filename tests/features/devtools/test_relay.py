import pytest

from tests.support.bundles import at
from tests.support.live import UsersChrome


@pytest.mark.slow
def test_live_mode_has_the_debugger_but_no_profilers(home, site, shop, tmp_path):
    with UsersChrome(home, tmp_path / "user"):
        agent = home.pipe(site, "--connect", "live")
        agent.goto(url=shop)
        for action in ("trace", "cpu", "heap", "coverage"):
            agent.refused("perf", "unsupported", action=action)
        assert agent.perf(action="metrics")["cls"] == 0
        assert at(agent.scripts(action="search", pattern="out of stock")["hits"][0]) == ("src/cart.ts", 11)
        agent.debug(action="break", location="cart.ts:3")
        assert at(agent.refused("click", "busy", selector="#add")["paused"]) == ("src/cart.ts", 3)
        agent.debug(action="clear")
        assert "Total 350" in agent.text()["text"]
