"""The tree that the probe works out for a large page gives the snapshot that Chrome's own tree does."""

import asyncio
import random
import re
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from chrome_agent.commands.base.context import Client
from chrome_agent.engine.dispatcher import Engine
from chrome_agent.page.reading import read, read_visible
from chrome_agent.snapshot import render
from tests.page.markup import random_page
from tests.page.test_mirror import PAGE, read_afresh
from tests.support.tiers import slow_except

CHANGES = (Path(__file__).parent / "changes.js").read_text()


@pytest.fixture
def opened(shared_home, site, monkeypatch):
    monkeypatch.setenv("CHROME_AGENT_HOME", str(shared_home.path))

    @asynccontextmanager
    async def open_page(html):
        engine, client = Engine(), Client("test")

        async def run(cmd, **keys):
            reply = await engine.run({"cmd": cmd, "page": "tree", **keys}, client)
            assert reply["ok"], reply
            return reply

        try:
            await run("goto", url=site.origin + site.page(html))
            yield run, engine.browsers["default"].open["tree"].frames.main
        finally:
            await engine.close()

    return open_page


def lines(root):
    """A plain text may go by the uid of its text node or of the element around it, which are the same target."""
    rendered = render.render_lines(root, render.RenderOptions(urls=True), str)
    return [re.sub(r"uid=\w+ text ", "text ", line) for line in rendered]


@pytest.mark.parametrize("seed", slow_except(range(60), 0))
def test_a_first_read_equals_chromes(opened, seed):
    async def compare():
        async with opened(random_page(seed)) as (_, frame):
            ours = lines(await read_visible(frame))
            assert frame.current_document.probe_tree.version
            assert ours == lines(await read_visible(frame, from_chrome=True))
            assert not frame.current_document.probe_tree.version

    asyncio.run(compare())


@pytest.mark.parametrize("seed", slow_except(range(20), 0))
def test_after_any_change_it_equals_a_first_read(opened, seed):
    # The filler is put in place by a script, so that the changes never pick it.
    filler = "<script>document.documentElement.insertAdjacentHTML('beforeend', `<nav>${'<p>filler</p>'.repeat(500)}</nav>`)</script>"

    async def compare():
        async with opened(f"{PAGE}<script>{CHANGES}</script>{filler}") as (run, frame):
            dice, own = random.Random(seed), 0
            # One closed root would leave the rest of the run to Chrome.
            await run("eval", expression="shadowModes.pop()")
            await read(frame)
            for step in range(150 if seed else 25):
                rolls = [dice.getrandbits(31) for _ in range(dice.choice((1, 1, 2, 4)))]
                done = (await run("eval", expression="args.map(change)", args=rolls))["result"]
                patched = lines(await read(frame))
                own += bool(frame.current_document.probe_tree.version)
                # Most updates are left to build on each other.
                if dice.random() < 0.6:
                    continue
                assert patched == lines(await read_afresh(frame)), f"step {step}: {done}"
                if not frame.current_document.probe_tree.version:
                    frame.drop_document()
                    await read(frame)
            assert own >= 10

    asyncio.run(compare())


NESTED = """<button id=go onclick="this.textContent = 'Gone'">Go</button><script>
let parent = document.body;
for (let n = 1; n <= DEPTH; n++) {
  parent = parent.appendChild(Object.assign(document.createElement('div'), { role: 'group', ariaLabel: `Level ${n}` }));
}
parent.textContent = 'The bottom'</script>"""


@pytest.mark.parametrize("pipe", ["agent", pytest.param("untracked", marks=pytest.mark.slow)])
@pytest.mark.browser
def test_a_snapshot_says_where_a_page_is_nested_too_deeply(request, pipe):
    agent = request.getfixturevalue(pipe)
    agent.open(NESTED.replace("DEPTH", "2000" if pipe == "agent" else "600"))
    *_, above, last = agent.snapshot().splitlines()
    assert re.search(r'group "Level 51\d"', above)
    assert 'cut "The snapshot stops here' in last
    assert agent.click(selector="#go")["next"] == "proceed"
