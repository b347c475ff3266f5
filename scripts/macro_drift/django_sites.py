"""Flows in Django's admin and in Wagtail. Data and changes come from a middleware in server_side/."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial
from pathlib import Path
from urllib.parse import urlencode, urljoin
from urllib.request import ProxyHandler, build_opener

from PIL import Image

from ..accuracy_corpus.applications import django_project
from ..accuracy_corpus.applications.process import scratch_folder
from ..accuracy_corpus.case import Site
from ..accuracy_corpus.install import python_packages
from ..accuracy_corpus.steps import Step, check, click, fill, press, select, upload
from .flow import Application, Flow, Trial

SITES, SERVER_SIDE = Path(django_project.__file__).parent, Path(__file__).parent / "server_side"


@contextmanager
def serve(name: str, package: str, requirement: str) -> Iterator[Site]:
    with scratch_folder() as folder:
        source = shutil.copytree(SITES / f"{name}_site", folder / f"{name}_drift")
        shutil.copy(SERVER_SIDE / "middleware.py", source)
        shutil.copy(SERVER_SIDE / f"{name}_trials.py", source / "trials.py")
        with (source / "settings.py").open("a") as settings:
            settings.write('MIDDLEWARE += ["middleware.trial_middleware"]\n')
        with django_project.serve_project(python_packages(package, requirement), source) as site:
            yield site


def ask(site: Site, what: str, trial: Trial) -> bool:
    url = urljoin(site.url, f"/trial/{what}?{urlencode(asdict(trial))}")
    with build_opener(ProxyHandler({})).open(url) as response:
        return bool(json.load(response))


def prepare(site: Site, trial: Trial) -> None:
    site.reset()
    Image.new("RGB", (40 + trial.seed % 50, 40), "navy").save(site.folder / f"{trial.subject}.png")
    ask(site, "prepare", trial)


def is_done(site: Site, trial: Trial) -> bool:
    return ask(site, "done", trial)


def link(name: str) -> Step:
    return {"cmd": "click", "role": "link", "name": name}


def admin_flows(_: Site) -> list[Flow]:
    save, confirm = click("button:Save"), click("button:Yes, I\u2019m sure")

    def search(subject: str) -> list[Step]:
        return [fill("#searchbar", subject), press("Enter", "#searchbar")]

    return [
        Flow(
            "add-ticket",
            "content/ticket/",
            lambda title: [click(".object-tools .addlink"), fill("#id_title", title), save],
            {"sent-for-approval": 3, "title-taken": 3, "saved-untitled": 3},
        ),
        Flow(
            "mark-urgent",
            "content/ticket/",
            lambda title: [*search(title), link(title), check("checkbox:Urgent"), save],
            {"view-only": 3, "dropped-silently": 5, "server-error": 5},
        ),
        Flow(
            "delete-selected",
            "content/ticket/",
            lambda title: [
                *search(title),
                check("#action-toggle"),
                select("[name=action]", "delete_selected"),
                click("button:Go"),
                confirm,
            ],
            {"none-deleted": 6, "archived-instead": 6},
        ),
        Flow(
            "delete-team",
            "content/team/",
            lambda name: [link(name), link("Delete"), confirm],
            {"team-in-use": 2},
        ),
    ]


def wagtail_flows(site: Site) -> list[Flow]:
    more, publish = click("footer [data-w-dropdown-target=toggle]"), click("[name=action-publish]")
    return [
        Flow(
            "publish",
            "pages/add/content/article/2/",
            lambda title: [fill("#id_title", title), fill("#id_intro", "It opens in May."), more, publish],
            {"scheduled": 4, "kept-as-draft": 4, "refused-by-validation": 4},
        ),
        Flow(
            "rename-draft",
            "pages/3/edit/",
            lambda title: [fill("#id_title", title), click("button.action-save")],
            {"locked-meanwhile": 2},
        ),
        Flow(
            "delete-page",
            "pages/2/",
            lambda title: [
                link(title),
                click("button:Actions"),
                click("header a[href*='/delete/']"),
                click("main form [type=submit]"),
            ],
            {"unpublished-instead": 4},
        ),
        Flow(
            "upload-image",
            "images/multiple/add/",
            lambda name: [upload("#fileupload", site.folder / f"{name}.png")],
            {"duplicate-image": 1, "image-too-large": 1},
        ),
    ]


DJANGO_ADMIN = Application(
    "django-admin", partial(serve, "django_admin", "django", "django==5.2.*"), admin_flows, prepare, is_done
)
WAGTAIL = Application(
    "wagtail", partial(serve, "wagtail", "wagtail", "wagtail==7.*"), wagtail_flows, prepare, is_done
)
