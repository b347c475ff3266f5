"""Django's admin, over a small ticket tracker."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path

from ..case import Case, Site, Suite, in_page
from ..install import python_packages
from ..steps import appears, check, click, command, fill, keys, press, retype, script, select
from .django_project import PASSWORD, SIGN_OUT, credentials, has_row, serve_project

LIST, ADD, EDIT = "content/ticket/", "content/ticket/add/", "content/ticket/1/change/"


def serve() -> AbstractContextManager[Site]:
    return serve_project(
        python_packages("django", "django==5.2.*"), Path(__file__).parent / "django_admin_site"
    )


def cases(site: Site) -> Iterator[Case]:
    save, go = click("[name=_save]"), click("button:Go")
    errors = in_page("document.querySelector('.errornote')")
    added = has_row(site, "content_ticket where title = 'Payment failed twice'")
    title, taken = fill("#id_title", "Payment failed twice"), fill("#id_title", "Upload failed 1")
    yield Case("open-row", click("link:Upload failed 1"), in_page("location.href.includes('/2/')"), path=LIST)
    yield Case("next-page", click("link:2"), in_page("location.search === '?p=2'"), path=LIST)
    yield Case(
        "search",
        press("Enter", "#searchbar"),
        in_page("location.search === '?q=error'"),
        path=LIST,
        setup=[fill("#searchbar", "error")],
    )
    yield Case("add", save, added, path=ADD, setup=[title])
    yield Case("add-empty", save, errors, refused=True, path=ADD)
    yield Case("add-duplicate", save, errors, refused=True, path=ADD, setup=[taken])
    yield Case(
        "date",
        fill("#id_due", "2031-03-09"),
        in_page("new FormData(ticket_form).get('due') === '2031-03-09'"),
        path=EDIT,
        by_hand=retype("#id_due", "2031-03-09"),
    )
    yield Case(
        "autocomplete",
        select(".field-team [role=combobox]", "Platform"),
        in_page("new FormData(ticket_form).get('team') === '2'"),
        path=EDIT,
        by_hand=[click(".select2-selection"), keys("Plat"), click("option:Platform")],
    )
    yield Case(
        "action-without-rows",
        go,
        in_page("document.querySelector('.messagelist .warning')"),
        refused=True,
        path=LIST,
        setup=[select("[name=action]", "delete_selected")],
    )
    yield Case(
        "check-row", check(".action-select"), in_page("document.querySelector('tr.selected')"), path=LIST
    )
    yield Case(
        "confirm-delete",
        click("#content [type=submit]"),
        has_row(site, "content_ticket group by null having min(id) = 2"),
        path="content/ticket/1/delete/",
    )

    def translated(language: str) -> list[dict[str, str]]:
        return [
            script(f"document.cookie = 'django_language={language};path=/'; localStorage.theme = 'dark'"),
            command("reload"),
            appears(f"html[lang={language}][data-theme=dark]"),
        ]

    yield Case("add-japanese-dark", save, added, path=ADD, setup=[*translated("ja"), title])
    yield Case("add-empty-arabic-dark", save, errors, refused=True, path=ADD, setup=translated("ar"))

    # These end the login, so they come last.
    log_in, signed_out = click("button:Log in"), [SIGN_OUT, command("reload")]
    yield Case(
        "wrong-password", log_in, errors, refused=True, path="", setup=[*signed_out, *credentials("guess")]
    )
    yield Case(
        "log-in",
        log_in,
        in_page("location.pathname === '/admin/'"),
        path="",
        setup=[*signed_out, *credentials(PASSWORD)],
    )


SUITE = Suite("django-admin", serve, cases)
