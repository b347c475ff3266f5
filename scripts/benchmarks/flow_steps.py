"""The flows that are timed: go somewhere, act a few times, go on."""

import functools
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from http.server import ThreadingHTTPServer

from scripts.accuracy_corpus.applications import django_admin, wagtail
from scripts.accuracy_corpus.case import Site
from scripts.accuracy_corpus.install import npm_packages
from scripts.accuracy_corpus.libraries.server import Handler, serve_page
from scripts.benchmarks import feed
from scripts.benchmarks.server import serve


@dataclass(frozen=True)
class Step:
    cmd: str
    # A CSS selector, or for goto a URL.
    target: str
    # The text to fill, or the key to press.
    value: str = ""
    # What the page shows afterwards: a selector and a text in it. chrome-agent is given only the text.
    shows: tuple[str, str] | None = None
    # The page is meant to refuse it.
    refused: bool = False


@dataclass(frozen=True)
class Run:
    steps: Sequence[Step]
    # Before each sample, and not timed.
    setup: Sequence[Step] = ()
    reset: Callable[[], None] = lambda: None
    # Once, for each tool.
    login: Sequence[Step] = field(default=())


@contextmanager
def todomvc() -> Iterator[Run]:
    folder = npm_packages("todomvc", {"todomvc": "0.1.1"}) / "todomvc/examples/react"
    with ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=str(folder))) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        steps = []
        for count, task in enumerate(("Buy milk", "Call Ada", "Pay rent", "Book train", "Water plants"), 1):
            left = f"{count} item{'s' * (count > 1)} left"
            steps += [
                Step("fill", "#new-todo", task),
                Step("press", "#new-todo", "Enter", ("#todo-count", left)),
            ]
        steps += [
            Step("click", "#todo-list li:nth-child(2) .toggle", shows=("#todo-count", "4 items left")),
            Step("click", "#clear-completed"),
        ]
        url = f"http://127.0.0.1:{server.server_port}/index.html"
        # The application compiles its JSX after the page has loaded.
        load = [Step("goto", url), Step("wait", "#new-todo")]
        yield Run(steps, [*load, Step("eval", "localStorage.clear()"), *load])
        server.shutdown()


@contextmanager
def components() -> Iterator[Run]:
    with serve_page("mantine") as site:
        origin = site.url.rpartition("/")[0]
        yield Run(
            [
                Step("goto", site.url),
                Step("click", "form button", shows=("form", "Invalid email"), refused=True),
                Step("fill", "form input", "ada@example.com"),
                Step("click", "form button", shows=("body", "Invitation sent")),
                Step("goto", f"{origin}/react-toastify.html"),
                Step("click", "main button:nth-of-type(6)", shows=("body", "3 failed jobs removed")),
                Step("goto", f"{origin}/toastr.html"),
                Step("click", "#move", shows=("body", "The folder is read-only"), refused=True),
            ]
        )


_VOTE = Step("click", "#vote1", shows=("#votes", "Votes cast 1."))


@contextmanager
def three_feeds() -> Iterator[Run]:
    origin = serve(feed.page)
    yield Run([step for visit in range(3) for step in (Step("goto", f"{origin}/200?{visit}"), _VOTE)])


@contextmanager
def long_feed() -> Iterator[Run]:
    search = Step("fill", "#search", "orbit", ("#echo", "Looking for orbit"))
    yield Run([Step("goto", f"{serve(feed.page)}/2000"), search, _VOTE], [Step("goto", "about:blank")])


def _login(site: Site) -> list[Step]:
    return [
        Step("goto", site.url),
        Step("fill", "#id_username", site.user),
        Step("fill", "#id_password", site.password),
        Step("click", "form [type=submit]", shows=("body", site.user)),
    ]


@contextmanager
def django() -> Iterator[Run]:
    with django_admin.serve() as site:
        steps = [
            Step("goto", site.url + django_admin.LIST),
            Step("fill", "#searchbar", "Upload failed 1"),
            Step("press", "#searchbar", "Enter", ("#changelist-search", "result")),
            Step("click", "#result_list tbody tr:first-child th a", shows=("#content", "Change ticket")),
            Step("fill", "#id_title", "Upload works now"),
            Step("click", "[name=_save]", shows=(".messagelist", "was changed successfully")),
        ]
        yield Run(steps, reset=site.reset, login=_login(site))


@contextmanager
def wagtail_group() -> Iterator[Run]:
    with wagtail.serve() as site:
        steps = [
            Step("goto", f"{site.url}groups/"),
            Step("click", "header a[href$='/new/']", shows=("main", "Add group")),
            Step("fill", "#id_name", "Reviewers"),
            Step("click", "main form [type=submit]", shows=("body", "Group 'Reviewers' created.")),
        ]
        yield Run(steps, reset=site.reset, login=_login(site))


FLOWS: dict[str, tuple[str, Callable[[], AbstractContextManager[Run]]]] = {
    "todomvc": ("TodoMVC in React: add five, tick one, clear", todomvc),
    "components": ("three component libraries: a form error and three toasts", components),
    "feeds": ("three times: load 200 stories, click", three_feeds),
    "long": ("load 2,000 stories, fill, click", long_feed),
    "django": ("Django's admin: search, open a row, edit, save", django),
    "wagtail": ("Wagtail: list the groups, add one", wagtail_group),
}
