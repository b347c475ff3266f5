"""Telling the parts of URL paths that name a thing from those that name an operation."""

import re
from collections.abc import Hashable, Sequence
from urllib.parse import quote, unquote

_IDENTIFIER = re.compile(
    r"-?\d+|\d{4}-\d\d-\d\d.*|[^@]+@[^@]+\.\w+|eyJ.*|<redacted>"
    r"|[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}|(?=.*\d)[0-9a-fA-F]{8,}"
    # A random token mixes digits among its letters, where a name has at most a version at its end.
    r"|(?=(?:[^\d]*\d+[A-Za-z]){2})[\w=-]{12,}|[A-Za-z]{1,8}[-_]\d{2,}"
)
_MIN_SIBLINGS = 3

# A path's segments, with None for each parameter.
PathShape = tuple[str | None, ...]


def is_identifier(text: str) -> bool:
    return len(text) > 200 or bool(_IDENTIFIER.fullmatch(text))


def segments_of(path: str) -> list[str]:
    return [unquote(segment) for segment in path.split("/")[1:]] or [""]


def path_shapes(paths: Sequence[str], reply_kinds: Sequence[Hashable]) -> list[PathShape]:
    """A word counts as a parameter when it follows a plural, and enough others there got the same kind of reply."""
    shapes: list[PathShape] = [
        tuple(None if is_identifier(each) else each for each in segments_of(path)) for path in paths
    ]
    for position in range(1, min(32, max(map(len, shapes), default=0))):
        siblings: dict[tuple[PathShape, Hashable], set[str | None]] = {}
        for shape, kind in zip(shapes, reply_kinds, strict=True):
            if (
                kind
                and position < len(shape)
                and shape[position]
                and (shape[position - 1] or "").endswith("s")
            ):
                siblings.setdefault((_blank(shape, position), kind), set()).add(shape[position])
        named = {
            (shape[:position], word)
            for (shape, _), words in siblings.items()
            if len(words) >= _MIN_SIBLINGS
            for word in words
        }
        shapes = [
            _blank(shape, position)
            if position < len(shape) and (shape[:position], shape[position]) in named
            else shape
            for shape in shapes
        ]
    return shapes


def _blank(shape: PathShape, position: int) -> PathShape:
    return (*shape[:position], None, *shape[position + 1 :])


def path_template(shape: PathShape) -> tuple[str, dict[int, str]]:
    """The template, such as /users/{userId}, and the name of the parameter at each position."""
    names: dict[int, str] = {}
    for position, segment in enumerate(shape):
        if segment is None:
            words = re.findall("[A-Za-z]+", shape[position - 1] or "") if position else []
            noun = re.sub("(?<![su])s$", "", re.sub("ies$", "y", words[-1])) if words else ""
            name = f"{noun}Id" if len(noun) > 1 else "id"
            names[position] = f"{name}{position}" if name in names.values() else name
    parts = (
        f"{{{names[position]}}}" if segment is None else quote(segment, safe="!$&'()*+,;=:@")
        for position, segment in enumerate(shape)
    )
    return "/" + "/".join(parts), names
