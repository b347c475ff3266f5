"""Serving a Django project, and reading its database."""

import secrets
import shutil
import sqlite3
import subprocess
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from ..case import Oracle, Site
from ..install import cached, digest
from ..steps import Step, appears, command, fill, press
from .process import HOST, environment, free_port, scratch_folder, server

USER, PASSWORD = "admin", "correct-horse-42"
DATABASE = "db.sqlite3"
SIGN_OUT = command("cdp", method="Network.clearBrowserCookies")


@contextmanager
def serve_project(python: Path, source: Path) -> Iterator[Site]:
    """`source` has settings.py, urls.py, seed.py and an app named content."""
    env = environment(
        DJANGO_SETTINGS_MODULE="settings", DJANGO_SUPERUSER_PASSWORD=PASSWORD, SECRET_KEY=secrets.token_hex()
    )
    manage = [str(python), "-m", "django"]

    def migrate(folder: Path) -> None:
        shutil.copytree(source, folder, dirs_exist_ok=True)
        for words in (
            ["makemigrations", "content"],
            ["migrate"],
            ["createsuperuser", "--noinput", "--username", USER, "--email", "admin@example.com"],
            ["shell", "-c", "import seed"],
        ):
            subprocess.run([*manage, *words], cwd=folder, env=env, check=True, stdout=subprocess.DEVNULL)

    version = digest(source, (python.parents[1] / ".installed").read_text())
    seeded = cached(f"{source.name}-{version}", version, migrate)
    with scratch_folder() as folder:
        shutil.copytree(seeded, folder, dirs_exist_ok=True)

        def reset() -> None:
            with closing(sqlite3.connect(seeded / DATABASE)) as old, closing(_connect(folder)) as live:
                old.backup(live)

        port = free_port()
        with server([*manage, "runserver", "--noreload", f"{HOST}:{port}"], port, folder, env) as origin:
            url = f"{origin}/admin/"
            opening = [command("goto", url=url), *credentials(PASSWORD), press("Enter", "#id_password")]
            yield Site(url, folder, USER, PASSWORD, [*opening, appears("body:not(.login)")], reset)


def credentials(password: str) -> list[Step]:
    return [fill("#id_username", USER), fill("#id_password", password)]


def has_row(site: Site, query: str) -> Oracle:
    def oracle(_: object) -> bool:
        with closing(_connect(site.folder)) as database:
            return database.execute(f"select 1 from {query}").fetchone() is not None

    return oracle


def _connect(folder: Path) -> sqlite3.Connection:
    return sqlite3.connect(folder / DATABASE, timeout=30)
