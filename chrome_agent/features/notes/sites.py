"""The site name under which notes and macros are stored."""

from contextlib import suppress
from urllib.parse import urlsplit

from chrome_agent.secrets.hosts import HostPattern

_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")


def site_of(address: str) -> str | None:
    """The host without `www.`. A loopback address becomes `localhost` with its port."""
    try:
        host = HostPattern.parse(_authority(address))
    except ValueError:
        return None
    if host is None or len(host.name) > 240:
        return None
    name = "localhost" if host.name in _LOOPBACK else host.name.removeprefix("www.")
    return f"{name}:{host.port}" if name.rpartition(".")[2] == "localhost" and host.port else name


def sites_of(address: str) -> list[str]:
    """The sites to look under: the address's own, then its IDNA 2003 spelling where that differs.

    Stored notes and macros may have that spelling, `fass.de` for `faß.de`, and nothing in them tells the two apart.
    """
    if not (site := site_of(address)):
        return []
    with suppress(UnicodeError):
        name, colon, port = _authority(address).partition(":")
        if not name.isascii() and (stored := site_of(name.encode("idna").decode() + colon + port)):
            return list(dict.fromkeys([site, stored]))
    return [site]


def with_parents(site: str) -> list[str]:
    labels = site.split(".")
    return [
        site,
        *(".".join(labels[index:]) for index in range(1, len(labels) - 1) if not labels[-1].isdigit()),
    ]


def _authority(address: str) -> str:
    return urlsplit(address if "://" in address else f"//{address}").netloc.rpartition("@")[2]
