"""PDFs and blobs, which Chrome would rather show than download."""

from pathlib import Path

import pytest

PDF = b"%PDF-1.4\n%%EOF\n"
BLOB = "window.URL.createObjectURL(new Blob([`%PDF-1.4\\n%%EOF\\n`], {type: `application/pdf`}))"


@pytest.mark.parametrize(
    "html",
    [
        "<a id=a href=PATH>Bill</a>",
        "<a id=a href=PATH target=_blank>Bill</a>",
        "<form method=post action=PATH><button id=a>Bill</button></form>",
        f"<button id=a onclick='location = {BLOB}'>Bill</button>",
        f"<button id=a onclick='window.open({BLOB})'>Bill</button>",
        f"<button id=a onclick='f.src = {BLOB}'>Bill</button><iframe id=f></iframe>",
    ],
    ids=["link", "tab", "form", "blob", "blob in a tab", "blob in a frame"],
)
def test_a_pdf_is_saved(agent, site, html):
    agent.open(html.replace("PATH", site.file(PDF, "application/pdf")))
    reply = agent.download(selector="#a")
    assert reply["downloaded"] and Path(reply["path"]).read_bytes() == PDF
    assert reply["next"] == "proceed" and agent.js("a.textContent") == "Bill"


def test_goto_says_that_it_is_a_pdf(agent, site):
    url = site.origin + site.file(PDF, "application/pdf")
    assert agent.goto(url=url)["landed"]["content_type"] == "application/pdf"
    assert Path(agent.download(url=url)["path"]).read_bytes() == PDF
