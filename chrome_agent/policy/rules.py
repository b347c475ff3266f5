"""A policy: what it refuses, and how two policies combine into the stricter of both."""

import os
import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import msgspec

from chrome_agent.errors import Failure
from chrome_agent.policy import origins
from chrome_agent.store.home import home

VERSION = 1
_parse_pattern = lru_cache(4096)(origins.parse)
# The rest of the state folder holds the policy itself, tokens and every browser's cookies.
_ACCESSIBLE_FOLDERS = ("tmp", "macros")
_REFUSAL_HINT = (
    "Do not work around it: tell the user. Rules come from flags and config.toml, and hold until close."
)


class Refusal(NamedTuple):
    rule: str
    what: str

    def __str__(self) -> str:
        return f"--{self.rule} refuses {self.what}"

    def failure(self, hint: str = _REFUSAL_HINT) -> Failure:
        return Failure("denied", f"The rule {self}.", hint, rule=self.rule)


class Policy(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """In a normal form, so that equal policies compare equal. None is no rule; () allows nothing."""

    version: int = VERSION
    allow_origin: tuple[str, ...] | None
    deny_origin: tuple[str, ...]
    no_eval: bool
    read_only: bool
    files_root: tuple[str, ...] | None

    def __bool__(self) -> bool:
        return self != NONE

    @property
    def limits_origins(self) -> bool:
        return self.allow_origin is not None or bool(self.deny_origin)

    @property
    def script_rule(self) -> str | None:
        return "read-only" if self.read_only else "no-eval" if self.no_eval else None

    @property
    def first_rule(self) -> str:
        """The rule that a refusal names when every rule forbids the thing."""
        name = next(name for name in self.__struct_fields__ if getattr(self, name) != getattr(NONE, name))
        return self.script_rule or name.replace("_", "-")

    def allowed(self) -> list[origins.OriginPattern]:
        return [_parse_pattern(each) for each in self.allow_origin or ()]

    def denied(self) -> list[origins.OriginPattern]:
        return [_parse_pattern(each) for each in self.deny_origin]

    def __and__(self, other: "Policy") -> "Policy":
        """What both allow."""
        if not other or not self or self == other:
            return self or other
        allow, roots = self.allow_origin, self.files_root
        if allow is None or other.allow_origin is None:
            allow = other.allow_origin if allow is None else allow
        else:
            allow = _minimal_patterns(a.intersection(b) for a in self.allowed() for b in other.allowed())
        if roots is None or other.files_root is None:
            roots = other.files_root if roots is None else roots
        else:
            pairs = ((roots, other.files_root), (other.files_root, roots))
            roots = _outermost(
                each for candidates, limits in pairs for each in candidates if _is_within(Path(each), limits)
            )
        return Policy(
            allow_origin=allow,
            deny_origin=_minimal_patterns([*self.denied(), *other.denied()]),
            no_eval=self.no_eval or other.no_eval,
            read_only=self.read_only or other.read_only,
            files_root=roots,
        )

    def refuses_request(self, url: str) -> Refusal | None:
        """Check the URL of anything that a page loads."""
        if origin := origins.of_url(url):
            if any(each.covers(origin) for each in self.denied()):
                return Refusal("deny-origin", str(origin)[:200])
            if self.allow_origin is not None and not any(each.covers(origin) for each in self.allowed()):
                allowed = ", ".join(self.allow_origin)[:300] or "none"
                return Refusal("allow-origin", f"{str(origin)[:200]} (allowed: {allowed})")
            return None
        scheme, rest = origins.split_scheme(url)
        if scheme != "file" or not self:
            return None
        if self.allow_origin is not None and self.files_root is None:
            return Refusal("allow-origin", "file: URLs without a --files-root")
        path = _file_path(rest)
        return self.refuses_path(path) if path else Refusal(self.first_rule, "that file: URL")

    def refuses_page(self, url: str) -> Refusal | None:
        """Check a URL that a tab is to show."""
        scheme, rest = origins.split_scheme(url)
        if scheme in ("javascript", "data") and self.script_rule:
            return Refusal(self.script_rule, f"{scheme}: URLs, which can carry a script")
        # The browser's own pages change its settings and open DevTools, which would undo any rule.
        internal = scheme in ("chrome", "chrome-untrusted", "chrome-extension", "devtools", "edge", "brave")
        if self and (internal or (scheme == "about" and not re.match(r"(blank|srcdoc)([?#]|$)", rest))):
            return Refusal(self.first_rule, "the browser's own pages, as every rule does")
        return self.refuses_request(url)

    def refuses_path(self, path: Path) -> Refusal | None:
        if not self:
            return None
        state = Path(os.path.realpath(home()))
        # Reading follows a link and writing replaces it, so both of its ends count.
        for real in (Path(os.path.realpath(path)), Path(os.path.realpath(path.parent)) / path.name):
            if self.files_root is not None and not _is_within(real, self.files_root):
                allowed = ", ".join(self.files_root)[:400] or "no folder"
                return Refusal("files-root", f"{str(path)[:300]} (allowed: {allowed})")
            if _is_within_ignoring_case(real, state) and not _is_within(
                real, (str(state / each) for each in _ACCESSIBLE_FOLDERS)
            ):
                rule = self.first_rule if self.files_root is None else "files-root"
                return Refusal(rule, f"{str(path)[:300]}, which is chrome-agent's own state")
        return None


NONE = Policy(allow_origin=None, deny_origin=(), no_eval=False, read_only=False, files_root=None)


def parse_policy(
    base: Path,
    *,
    allow_origin: Iterable[str] | None = None,
    deny_origin: Iterable[str] | None = None,
    no_eval: bool = False,
    read_only: bool = False,
    files_root: Iterable[str] | None = None,
) -> Policy:
    """Build a policy from rules as a user writes them. Folders are relative to `base`."""
    return Policy(
        allow_origin=None if allow_origin is None else _parse_patterns(allow_origin),
        deny_origin=_parse_patterns(deny_origin or ()),
        no_eval=no_eval,
        read_only=read_only,
        files_root=None
        if files_root is None
        else _outermost(_resolve_root(base, each) for each in _as_iterable(files_root)),
    )


def _as_iterable(values: Iterable[str]) -> Iterable[str]:
    return [values] if isinstance(values, str) else values


def _parse_patterns(values: Iterable[str]) -> tuple[str, ...]:
    return _minimal_patterns(
        _parse_pattern(part) for each in _as_iterable(values) for part in each.split(",")
    )


def _minimal_patterns(patterns: Iterable[origins.OriginPattern | None]) -> tuple[str, ...]:
    found = {each for each in patterns if each}
    wide = [each for each in found if None in each or each.host.startswith("*")]
    return tuple(sorted(str(a) for a in found if not any(a != b and b.covers(a) for b in wide)))


def _resolve_root(base: Path, name: str) -> str:
    if not name or "\0" in name:
        raise Failure("bad_request", f"{name[:80]!r} is not a folder.", "Give --files-root a folder's path.")
    try:
        return os.path.realpath(base / os.path.expanduser(name))
    except UnicodeEncodeError as error:
        raise Failure(
            "bad_request",
            f"The folder {name[:80]!r} cannot be spelled in {error.encoding}, this system's encoding for file names.",
            "Correct the name, or use a UTF-8 locale.",
        ) from None


def _outermost(roots: Iterable[str]) -> tuple[str, ...]:
    found = set(roots)
    return tuple(sorted(each for each in found if not _is_within(Path(each), found - {each})))


def _is_within(path: Path, roots: Iterable[str]) -> bool:
    return any(path.is_relative_to(root) for root in roots)


def _is_within_ignoring_case(path: Path, folder: Path) -> bool:
    """Some file systems ignore letter case."""
    return Path(str(path).lower()).is_relative_to(str(folder).lower())


def _file_path(rest: str) -> Path | None:
    """None for a file on another host, or a URL that Chrome might read differently."""
    from urllib.request import url2pathname

    rest = re.split(r"[?#]", rest.replace("\\", "/"), maxsplit=1)[0]
    rest = re.sub(r"^//(localhost)?(?=/)", "", rest, flags=re.I)
    if not rest.startswith("/") or rest.startswith("//") or re.search(r"%(2f|5c|00)|\0", rest, re.I):
        return None
    return Path(os.path.abspath(url2pathname(rest)))
