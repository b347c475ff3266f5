"""Which suites there are."""

from .applications import django_admin, held_out_application, jupyterlab, wagtail
from .libraries import component_kits, held_out_libraries, widgets

APPLICATIONS = {suite.name: suite for suite in (django_admin.SUITE, jupyterlab.SUITE, wagtail.SUITE)}
OPEN = [*component_kits.SUITES, *widgets.SUITES, *APPLICATIONS.values()]
HELD_OUT = [*held_out_libraries.SUITES, held_out_application.SUITE]
