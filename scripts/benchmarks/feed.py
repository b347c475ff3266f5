"""The page that every tool is measured on: a feed of stories."""

_TOPICS = ("compilers", "sourdough", "orbital mechanics", "typography", "bird migration", "databases")
_AUTHORS = ("ada", "grace", "edsger", "barbara", "donald")
_HEAD = """<!doctype html><title>Feed</title>
<label>Search <input id=search oninput="echo.textContent = 'Looking for ' + this.value"></label>
<p id=echo>All stories</p><p id=votes>No votes</p>
<script>let count = 0; function vote() { votes.textContent = 'Votes cast ' + ++count + '.' }</script>"""


def feed_html(stories: int) -> str:
    rows = (
        f"<article><h2><a href=/story/{n}>Story {n}: notes on {_TOPICS[n % 6]}</a></h2>"
        f"<p>{n % 90 + 3} points by <a href=/user/{n % 5}>{_AUTHORS[n % 5]}</a></p>"
        f"<button id=vote{n} onclick=vote()>Upvote {n}</button></article>"
        for n in range(1, stories + 1)
    )
    return f"{_HEAD}<main>{''.join(rows)}</main>"


def page(path: str) -> str:
    """/N is a feed of N stories. Any other path is empty, so that no tool has a missing icon to report."""
    count = path.strip("/")
    return feed_html(int(count)) if count.isdigit() else ""
