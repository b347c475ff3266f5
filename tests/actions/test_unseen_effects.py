"""A copy to the clipboard and a write to storage are effects, though the page shows nothing."""

import pytest

from tests.support.agent import verdict

COPIED = ("changed", "copied", "proceed")
WRITTEN = ("changed", "storage_written", "proceed")
NO_EFFECT = ("no_effect", "delivered_no_change", "confirm")
SELECT = "getSelection().selectAllChildren(words);"


@pytest.mark.parametrize(
    ("handler", "setup", "expected"),
    [
        ("await navigator.clipboard.writeText('tea')", "", COPIED),
        (f"{SELECT} document.execCommand('copy')", "", COPIED),
        (
            "document.execCommand('copy')",
            "document.oncopy = e => { e.clipboardData.setData('text/plain', 'tea'); e.preventDefault() }",
            COPIED,
        ),
        ("document.execCommand('copy')", "", NO_EFFECT),
        (f"{SELECT} document.execCommand('copy')", "document.oncopy = () => false", NO_EFFECT),
        ("navigator.clipboard.write([new ClipboardItem({'no/such': 'x'})]).catch(() => {})", "", NO_EFFECT),
        ("kept.setItem('a', 2)", "", WRITTEN),
        ("setTimeout(() => sessionStorage.b = 2, 30)", "", WRITTEN),
        ("kept.removeItem('a')", "", WRITTEN),
        ("document.cookie = 'c=' + Math.random() + ';max-age=5'", "", WRITTEN),
        ("kept.setItem('a', 1); sessionStorage.a = 1", "", NO_EFFECT),
        ("kept.setItem('test', 1); kept.removeItem('test')", "", NO_EFFECT),
        ("try { kept.setItem('a', 'x'.repeat(2e7)) } catch {}", "", NO_EFFECT),
        ("sessionStorage.a", "document.onclick = () => sessionStorage.clicks = 1", NO_EFFECT),
        ("", "onclick = () => setTimeout(() => kept.setItem('clicks', 1), 10)", NO_EFFECT),
        ("", "setInterval(() => kept.setItem('beat', Math.random()), 5)", NO_EFFECT),
        ("kept.setItem('a', 2); throw Error('half')", "", ("changed", "page_threw", "confirm")),
    ],
)
def test_what_a_click_left_outside_the_page(agent, handler, setup, expected):
    agent.open(
        "<button id=go>Go</button><p id=words>Tea</p><script>const kept = sessionStorage; kept.clear(); kept.a = 1;"
        f"{setup}; go.onclick = async () => {{ {handler} }}</script>"
    )
    assert verdict(agent.click(selector="#go")) == expected


def test_a_copy_by_the_keyboard(agent):
    agent.open("<input id=field value=Tea><script>field.focus(); field.select()</script>")
    assert verdict(agent.press(key="ControlOrMeta+c")) == COPIED
