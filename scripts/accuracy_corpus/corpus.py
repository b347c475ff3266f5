"""Which suites there are."""

from .applications import django_admin, jupyterlab, wagtail
from .case import Suite

APPLICATIONS = {suite.name: suite for suite in (django_admin.SUITE, jupyterlab.SUITE, wagtail.SUITE)}


def suites(*, tuned: bool, held_out: bool) -> list[Suite]:
    return list(APPLICATIONS.values()) if tuned else []
