"""Secrets are written in green here, so a picture with no green in it shows none."""

import asyncio
import base64

from chrome_agent.commands.base.context import Client
from chrome_agent.commands.base.settings import Settings
from chrome_agent.engine.dispatcher import Engine
from chrome_agent.screenshot.masking import mask_secrets
from tests.support.pictures import count, frames

GREEN, BLUE = (0, 255, 0), (0, 0, 255)
STYLE = "<style>body,input{font:bold 28px sans-serif;color:#0f0}input{width:250px}iframe{height:60px}</style>"


def test_fields_and_echoes_are_masked_and_the_page_is_left_as_it_was(agent, site, tmp_path, monkeypatch):
    monkeypatch.setenv("CHROME_AGENT_HOME", str(agent.home.path))
    inner = site.page(f"{STYLE}k3y-🔑-value")
    url = site.origin + site.page(
        f"""{STYLE}<p style=color:blue>Public</p><input id=a><input name=cvv value=123 style="color:#0f0!important;
        -webkit-text-fill-color:#0f0!important"><input value="k3y-🔑-value"><p><b>k3y-</b><i>🔑-value</i></p>
        <div id=host></div><iframe src=$OTHER{inner}></iframe><script>
        host.attachShadow({{mode: "closed"}}).innerHTML = "<p>K3Y-🔑-VALUE</p>"; mutations = 0;
        onload = () => new MutationObserver(() => mutations++).observe(document, {{subtree: true, childList: true, attributes: true}})
        </script>"""
    )

    async def run():
        engine, client = Engine(), Client("test", Settings(page="masked"))
        await engine.run({"cmd": "goto", "url": url}, client)
        await engine.run({"cmd": "fill", "selector": "#a", "value": "k3y-🔑-value", "secret": True}, client)
        await engine.run({"cmd": "inspect"}, client)
        page = engine.browsers["default"].open["masked"]

        async def picture(name):
            shot = await page.session.send("Page.captureScreenshot")
            (tmp_path / name).write_bytes(base64.b64decode(shot["data"]))
            return frames(tmp_path / name, (0, 0, 900, 400))[0]

        async with mask_secrets(page):
            during = await picture("during.png")
        after = await picture("after.png")
        traces = "[mutations, document.getAnimations().length, document.adoptedStyleSheets.length, CSS.highlights.size]"
        left = await engine.run({"cmd": "eval", "expression": traces}, client)
        difference = await engine.run({"cmd": "diff"}, client)
        await engine.run({"cmd": "tabs", "action": "close"}, client)
        await engine.close()
        return during, after, left["result"], difference

    during, after, left, difference = asyncio.run(run())
    assert count(during, GREEN, 90) == 0
    assert count(during, BLUE) > 100
    assert count(after, GREEN) > 1000
    assert left == [0, 0, 0, 0]
    assert not difference.get("diff")
