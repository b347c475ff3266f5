"""Wagtail's admin, over a site of articles."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path

from PIL import Image

from ..case import Case, Oracle, Site, Suite, in_page
from ..install import python_packages
from ..steps import appears, click, command, fill, keys, press, retype, upload
from .django_project import PASSWORD, SIGN_OUT, credentials, has_row, serve_project

WRITTEN, BLANK, NEW = "pages/3/edit/", "pages/4/edit/", "pages/add/content/article/2/"
EDITOR = ".public-DraftEditor-content"


def serve() -> AbstractContextManager[Site]:
    return serve_project(python_packages("wagtail", "wagtail==7.*"), Path(__file__).parent / "wagtail_site")


def cases(site: Site) -> Iterator[Case]:
    yield from _publishing(site)
    yield from _editing()
    yield from _uploading(site)
    # These end the login, so they come last.
    yield from _signing_in()


def _publishing(site: Site) -> Iterator[Case]:
    more, publish = click("footer [data-w-dropdown-target=toggle]"), click("[name=action-publish]")
    title, intro = fill("#id_title", "New pier"), fill("#id_intro", "It opens in May.")
    yield Case(
        "publish",
        publish,
        has_row(site, "wagtailcore_page where title = 'New pier' and live"),
        path=NEW,
        setup=[title, intro, more],
    )
    yield Case(
        "publish-incomplete",
        publish,
        in_page("document.querySelector('[data-contentpath=intro] .error-message')"),
        refused=True,
        path=NEW,
        setup=[title, more],
    )
    yield Case(
        "save-draft",
        click("button.action-save"),
        has_row(site, "wagtailcore_page where title = 'New pier' and not live"),
        path=NEW,
        setup=[title, intro],
    )
    yield Case(
        "open-menu", more, in_page("document.querySelector('footer [aria-expanded=true]')"), path=WRITTEN
    )
    yield Case("tab", click("#tab-label-promote"), in_page("location.hash === '#tab-promote'"), path=WRITTEN)
    yield Case(
        "select-row",
        command("check", "[data-bulk-action-checkbox]"),
        in_page("document.querySelector('[data-bulk-action-checkbox]').checked"),
        path="pages/2/",
    )
    yield Case(
        "confirm-delete",
        click("main form [type=submit]"),
        has_row(site, "wagtailcore_page group by null having max(id) = 3"),
        path="pages/4/delete/",
    )


def _body(condition: str) -> Oracle:
    """A condition on `block`, the first of the rich text that the form would send."""
    return in_page(f"JSON.parse(id_body.value)?.blocks.slice(0, 1).some((block) => {condition})")


def _editing() -> Iterator[Case]:
    focus, select_all = [appears(EDITOR), click(EDITOR)], press("ControlOrMeta+a")
    yield Case(
        "title",
        fill("#id_title", "New pier"),
        in_page("id_title.value === 'New pier'"),
        path=NEW,
        by_hand=retype("#id_title", "New pier"),
    )
    yield Case(
        "date",
        fill("#id_date", "2031-03-09"),
        in_page("id_date.value === '2031-03-09'"),
        path=WRITTEN,
        by_hand=retype("#id_date", "2031-03-09"),
    )
    yield Case(
        "editor-fill",
        fill(EDITOR, "No boats today"),
        _body("block.text === 'No boats today'"),
        path=WRITTEN,
        setup=[appears(EDITOR)],
        by_hand=retype(EDITOR, "No boats today", None),
    )
    yield Case(
        "editor-list",
        keys("- item"),
        _body("block.type === 'unordered-list-item' && block.text === 'item'"),
        path=BLANK,
        setup=focus,
        by_hand=[press(key) for key in ("-", "Space", *"item")],
    )
    yield Case(
        "editor-select-text",
        select_all,
        in_page("String(getSelection()).trim() === 'Boats leave hourly'"),
        path=WRITTEN,
        setup=focus,
    )
    yield Case(
        "editor-bold",
        press("ControlOrMeta+b"),
        _body("block.inlineStyleRanges[0]?.style === 'BOLD'"),
        path=WRITTEN,
        setup=[*focus, select_all],
    )


def _uploading(site: Site) -> Iterator[Case]:
    picture, fake = site.folder / "pier.png", site.folder / "fake.png"
    Image.new("RGB", (60, 40), "navy").save(picture)
    fake.write_text("Not a picture.")
    many, choose = "images/multiple/add/", click("button:Choose an image")
    yield Case("upload", upload("#fileupload", picture), has_row(site, "wagtailimages_image"), path=many)
    yield Case(
        "upload-refused",
        upload("#fileupload", fake),
        in_page("document.querySelector('#upload-list .upload-failure')"),
        refused=True,
        path=many,
    )
    yield Case("open-chooser", choose, in_page("document.querySelector('.modal [type=file]')"), path=WRITTEN)
    yield Case(
        "chooser-upload-refused",
        click(".modal #tab-upload [type=submit]"),
        in_page("document.querySelector('.modal .error-message')"),
        refused=True,
        path=WRITTEN,
        setup=[
            choose,
            appears(".modal [type=file]"),
            click("#tab-label-upload"),
            upload(".modal [type=file]", fake),
        ],
    )


def _signing_in() -> Iterator[Case]:
    sign_in, signed_out = click("button:Sign in"), [SIGN_OUT, command("reload")]
    yield Case(
        "wrong-password",
        sign_in,
        in_page("document.querySelector('.messages .error')"),
        refused=True,
        path="",
        setup=[*signed_out, *credentials("guess")],
    )
    yield Case(
        "sign-in",
        sign_in,
        in_page("location.pathname === '/admin/'"),
        path="",
        setup=[*signed_out, *credentials(PASSWORD)],
    )


SUITE = Suite("wagtail", serve, cases)
