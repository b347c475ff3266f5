"""The crawl as one would write it with Playwright: URLS RESULTS PAGES text|read CHROMIUM READABILITY."""

import asyncio
import json
import re
import sys
from pathlib import Path

from playwright.async_api import async_playwright

# Blocked by URL, not by resource type, so that no other request has to pass through the script.
_HEAVY = re.compile(r"\.(png|jpe?g|gif|webp|mp4|woff2?)$")


async def main(urls: str, results: str, pages: str, kind: str, chromium: str, readability: str) -> None:
    rows = iter(Path(urls).read_text().split())
    library = Path(readability).read_text()
    read = f"() => {{ {library}\nreturn new Readability(document.cloneNode(true)).parse().textContent }}"
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=chromium)
        context = await browser.new_context()
        await context.route(_HEAVY, lambda route: route.abort())

        async def work() -> None:
            page = await context.new_page()
            for url in rows:
                response = await page.goto(url)
                text = await page.evaluate(read if kind == "read" else "document.body.innerText")
                result = {"title": await page.title(), "text": text}
                print(json.dumps({"url": url, "ok": response.ok, "result": result}), file=out, flush=True)

        with open(results, "w") as out:
            await asyncio.gather(*(work() for _ in range(int(pages))))
        await browser.close()


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
