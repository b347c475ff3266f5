"""After any change, the mirror equals a full read."""

import asyncio
import difflib
import random
from pathlib import Path

import pytest

from chrome_agent.commands.base.context import Client
from chrome_agent.engine.dispatcher import Engine
from chrome_agent.page import mirror
from chrome_agent.page.reading import read
from chrome_agent.snapshot import render
from tests.support.tiers import slow_except

PAGE = """<title>Start</title><style>
.gone{display:none} .ghost{visibility:hidden} .loud{text-transform:uppercase} .hand{cursor:pointer}
.fold>p{display:none} #gate:checked~section .secret{display:none} .noted::before{content:"Note: "}
body.dark .sun{display:none} .row{display:flex}
</style><input id=gate type=checkbox aria-label=Gate><section id=a><h2>One</h2><p class=secret>Hidden by the gate</p></section>
<section id=b><p class=sun>Day</p><label>Name <input id=c></label></section><dialog id=modal><button>Close</button></dialog>"""
CHANGES = (Path(__file__).parent / "changes.js").read_text()


async def read_afresh(frame):
    """With a mirror that remembers nothing, and from Chrome if the last read was.

    Chrome's tree depends on the page's past: aria-hidden, for one, is disregarded for good once it has had focus.
    """
    from_chrome = not frame.current_document.probe_tree.version
    frame.drop_document()
    return await read(frame, from_chrome=from_chrome)


async def compare(home, site, seed, steps, monkeypatch):
    engine, client = Engine(), Client("test")
    full_reads = []
    read_all = mirror.AXMirror.read_all
    monkeypatch.setattr(mirror.AXMirror, "read_all", lambda *args: full_reads.append(1) or read_all(*args))

    async def run(cmd, **keys):
        reply = await engine.run({"cmd": cmd, "page": "mirror", **keys}, client)
        assert reply["ok"], reply
        return reply

    def lines(root):
        return render.render_lines(root, render.RenderOptions(urls=True), str)

    try:
        await run("goto", url=site.origin + site.page(f"{PAGE}<script>{CHANGES}</script>"))
        await run("inspect")
        frame = engine.browsers["default"].open["mirror"].frames.main
        dice = random.Random(seed)
        for step in range(steps):
            rolls = [dice.getrandbits(31) for _ in range(dice.choice((1, 1, 2, 4)))]
            done = (await run("eval", expression="args.map(change)", args=rolls))["result"]
            patched = lines(await read(frame))
            differences = list(difflib.unified_diff(patched, lines(await read_afresh(frame)), lineterm=""))
            assert not differences, "\n".join([f"seed {seed}, step {step}: {done}", *differences])
    finally:
        await engine.close()
    # One for each comparison; the rest are the mirror giving up, which must stay the exception.
    assert len(full_reads) < steps * 1.35


@pytest.mark.parametrize("seed", slow_except(range(40), 0))
def test_mirror_equals_a_full_read(shared_home, site, seed, monkeypatch):
    monkeypatch.setenv("CHROME_AGENT_HOME", str(shared_home.path))
    asyncio.run(compare(shared_home, site, seed, 150, monkeypatch))
