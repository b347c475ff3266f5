"""Hosts and sites as Chrome reads them. The libraries are imported on first use, which most commands never reach."""

import re
from functools import cache
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from chrome_agent.errors import Failure

if TYPE_CHECKING:
    from publicsuffixlist import PublicSuffixList


def ascii_host(host: str) -> str:
    """The host as Chrome spells it (UTS 46, non-transitional). Raises UnicodeError for a forbidden character.

    Pass it as it was written: `str.lower` turns a final capital sigma into a letter that names another host.
    """
    if host.isascii():
        return host.lower()
    import idna

    # `idna.encode` would also apply IDNA 2008, which refuses the underscores and emoji that Chrome accepts.
    labels = idna.uts46_remap(host, std3_rules=False).split(".")
    return ".".join(each if each.isascii() else f"xn--{each.encode('punycode').decode()}" for each in labels)


def hostname(url: str) -> str:
    """A URL's host in ASCII, without the brackets of an IPv6 address; empty when it has no valid one."""
    try:
        # `SplitResult.hostname` is already in lower case, which `ascii_host` must not be given.
        host = urlsplit(url).netloc.rpartition("@")[2]
        return ascii_host(host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0])
    except ValueError:
        return ""


def same_site(one: str, other: str) -> bool:
    """Whether two URLs share a registrable domain, by the Public Suffix List."""
    first, second = hostname(one).removesuffix("."), hostname(other).removesuffix(".")
    if first == second:
        return True
    # Different endings and IP addresses are told apart without loading the list.
    if first.split(".")[-2:] != second.split(".")[-2:] or first.rpartition(".")[2].isdigit():
        return False
    suffixes = _suffix_list(punycode="xn--" in first + second)
    site = suffixes.privatesuffix(first)
    return site is not None and site == suffixes.privatesuffix(second)


def without_query(url: str) -> str:
    """A URL without the parts that may carry credentials."""
    if url.startswith("data:"):
        return url.partition(",")[0][:60]
    return re.sub(r"//[^/]*@", "//", re.split(r"[?#]", url, maxsplit=1)[0], count=1)


@cache
def _suffix_list(*, punycode: bool) -> "PublicSuffixList":
    """Encoding the list's international entries is most of its loading time, so that is done only on request."""
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList(accept_encoded_idn=punycode)


_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!\d+(?:[/?#]|$))", re.I)
_LOCAL = re.compile(r"((?:[\w-]+\.)*localhost|127(?:\.\d+){3}|0\.0\.0\.0|\[::1\])(?:[:/?#]|$)", re.I)


def full_url(address: str) -> str:
    address = address.strip()
    if address.startswith(("/", "./", "../", "~")) and not address.startswith("//"):
        raise Failure(
            "bad_request", f"{address[:200]!r} is a path, not a URL.", "Give the host too, or use file://."
        )
    if not _SCHEME.match(address):
        address = address.removeprefix("//")
        address = f"{'http' if _LOCAL.match(address) else 'https'}://{address}"
    if address.lower().startswith("javascript:"):
        raise Failure("bad_request", "A javascript: URL is a script, not a page.", "Use eval.")
    try:
        parts = urlsplit(address)
        valid = parts.scheme not in ("http", "https") or (
            parts.hostname and " " not in parts.hostname and parts.port != 0
        )
    except ValueError:
        valid = False
    if not valid:
        raise Failure("bad_request", f"{address[:200]!r} is not a URL.", "Give one like example.com/page.")
    return address


def origin_of(url: str) -> str | None:
    """The URL's origin as `location.origin` gives it. None unless it is http or https."""
    try:
        parts = urlsplit(url.strip())
        port, host = parts.port, hostname(url.strip())
    except ValueError:
        return None
    default_port = {"http": 80, "https": 443}.get(parts.scheme)
    if not default_port or not host:
        return None
    return f"{parts.scheme}://{f'[{host}]' if ':' in host else host}{f':{port}' if port not in (None, default_port) else ''}"
