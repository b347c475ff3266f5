"""An article's tree, {tag, attributes, children}, as plain text or as Markdown."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from urllib.parse import quote

from chrome_agent.types import Json

_BLOCKS = frozenset(
    "address article aside blockquote caption dd details div dl dt fieldset figcaption figure footer "  # noqa: SIM905
    "h1 h2 h3 h4 h5 h6 header hr li main ol p pre section summary table ul".split()
)
_EMPHASIS = {"b": "**", "strong": "**", "i": "*", "em": "*", "del": "~~", "s": "~~"}
_SPECIAL = re.compile(r"[\\`*\[\]<~]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)")
_OPENS_BLOCK = re.compile(r"^(?:(?=#{1,6}(?: |$)|>|[+-] |[-=]+$)|\d+(?=[.)](?: |$)))", re.M)
_SPACE = re.compile(r"[ \t\r\n\f]+")
_MAX_COLSPAN = 50
# Cells further right do not span rows, or a small page could make a huge table.
_MAX_ROWSPAN_COLUMNS = 200

Content = Json | str


def render_article(tree: Json, *, markdown: bool, scrub: Callable[[str], str] = str) -> str:
    """`scrub` sees text before it is escaped, which would disguise a secret."""
    return scrub("\n\n".join(_Writer(markdown, scrub).blocks(tree["children"])))


def _is_block(piece: Content) -> bool:
    return not isinstance(piece, str) and (piece["tag"] in _BLOCKS or any(map(_is_block, piece["children"])))


def _verbatim(piece: Content) -> str:
    if isinstance(piece, str):
        return piece
    text = "".join(map(_verbatim, piece["children"]))
    return text.removesuffix("\n") + "\n" if piece["tag"] in ("br", "div", "p") else text


def _outermost(node: Json, *tags: str) -> Iterator[Json]:
    """The outermost elements with one of these tags."""
    for child in node["children"]:
        if not isinstance(child, str):
            yield from [child] if child["tag"] in tags else _outermost(child, *tags)


def _row_groups(table: Json) -> Iterator[list[Json]]:
    """The rows of each head, body and foot. A rowspan ends with its group."""
    parts = _outermost(table, "thead", "tbody", "tfoot", "tr")
    for are_rows, run in groupby(parts, lambda part: part["tag"] == "tr"):
        found = list(run)
        yield from [found] if are_rows else (list(_outermost(group, "tr")) for group in found)


def _fence(code: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", code))])


def _escape_url(url: str) -> str:
    return re.sub(r"[\s()<>\\]", lambda match: quote(match[0]), url)


def _int_attribute(node: Json, attribute: str) -> int:
    text = node["attributes"].get(attribute, "")
    return int(text) if re.fullmatch(r"\d{1,9}", text) else 1


class _Writer:
    def __init__(self, markdown: bool, scrub: Callable[[str], str]) -> None:
        self._markdown = markdown
        self._scrub = scrub

    def blocks(self, pieces: list[Content]) -> list[str]:
        made: list[str] = []
        for is_block, run in groupby(pieces, _is_block):
            if is_block:
                made += [text for node in run if not isinstance(node, str) for text in self._block(node)]
                continue
            lines = [re.sub(" +", " ", line).strip() for line in self._joined(run).split("\n")]
            text = "\n".join(filter(None, lines))
            made.append(_OPENS_BLOCK.sub(r"\g<0>\\", text).replace("\n", "  \n") if self._markdown else text)
        return list(filter(None, made))

    def _block(self, node: Json) -> list[str]:
        tag = node["tag"]
        if tag == "pre":
            return [self._code(node)]
        if tag in ("ul", "ol"):
            return [self._list(node)]
        if tag == "table" and not any(_outermost(node, "table", "pre")):
            return [*self.blocks(list(_outermost(node, "caption"))), self._table(node)]
        if self._markdown and re.fullmatch("h[1-6]", tag):
            return [f"{'#' * int(tag[1])} {text}"] if (text := self._line(node)) else []
        inner = self.blocks(node["children"])
        if self._markdown and tag == "blockquote" and inner:
            return ["\n".join(f"> {line}" if line else ">" for line in "\n\n".join(inner).split("\n"))]
        return ["---"] if self._markdown and tag == "hr" else inner

    def _line(self, node: Json) -> str:
        return " ".join(self._joined(node["children"]).split())

    def _code(self, node: Json) -> str:
        code = _verbatim(node).strip("\n")
        if not self._markdown:
            return code
        named = (each["attributes"].get("data-language", "") for each in (node, *_outermost(node, "code")))
        language = next((name for name in named if re.fullmatch(r"[\w+#-]+", name)), "")
        return f"{_fence(code, 3)}{language}\n{code}\n{_fence(code, 3)}"

    def _list(self, node: Json) -> str:
        items: list[str] = []
        for child in node["children"]:
            if text := "\n".join(self.blocks([child])):
                marker = f"{_int_attribute(node, 'start') + len(items)}. " if node["tag"] == "ol" else "- "
                items.append(marker + text.replace("\n", "\n" + " " * len(marker)))
        return "\n".join(items)

    def _table(self, node: Json) -> str:
        rows = [row for group in _row_groups(node) for row in self._grid(group)]
        if not self._markdown or not rows:
            return "\n".join("\t".join(row) for row in rows)
        width = max(map(len, rows))
        rows.insert(1, ["---"] * width)
        padded = ([cell.replace("|", "\\|") for cell in row] + [""] * (width - len(row)) for row in rows)
        return "\n".join(f"| {' | '.join(row)} |" for row in padded)

    def _grid(self, rows: list[Json]) -> Iterator[list[str]]:
        """A cell's text is in its first place, and the other places that it spans are empty."""
        # By column, the first row that no cell from above reaches.
        free_from: dict[int, int] = {}
        for at, row in enumerate(rows):
            texts: list[str] = []
            for cell in _outermost(row, "td", "th"):
                while free_from.get(len(texts), 0) > at:
                    texts.append("")
                first = len(texts)
                texts += [self._line(cell), *[""] * (min(_int_attribute(cell, "colspan"), _MAX_COLSPAN) - 1)]
                # A rowspan of 0 means all the remaining rows.
                end = at + (_int_attribute(cell, "rowspan") or len(rows))
                for column in range(first, min(len(texts), _MAX_ROWSPAN_COLUMNS)):
                    free_from[column] = max(end, free_from.get(column, 0))
            yield texts

    def _joined(self, pieces: Iterable[Content]) -> str:
        texts: list[str] = []
        for text in filter(None, map(self._inline, pieces)):
            # An exclamation mark right before a link would make it an image.
            if self._markdown and text.startswith("[") and texts and texts[-1].endswith("!"):
                texts[-1] = texts[-1][:-1] + "\\!"
            texts.append(text)
        return "".join(texts)

    def _inline(self, piece: Content) -> str:
        if isinstance(piece, str):
            text = self._scrub(_SPACE.sub(" ", piece))
            return _SPECIAL.sub(r"\\\g<0>", text) if self._markdown else text
        tag, attributes = piece["tag"], piece["attributes"]
        if tag == "br":
            return "\n"
        text = self._joined(piece["children"])
        if tag in _BLOCKS:
            return f" {text} "
        if not self._markdown:
            return text
        if tag == "img":
            source = attributes.get("src", "data:")
            alt = self._inline(attributes.get("alt", ""))
            return alt if source.startswith("data:") else f"![{alt}]({_escape_url(source)})"
        if not (core := text.strip()):
            return text
        if tag in ("code", "kbd", "samp"):
            code = _SPACE.sub(" ", _verbatim(piece)).strip()
            gap = " " * ("`" in code)
            marked = f"{_fence(code, 1)}{gap}{code}{gap}{_fence(code, 1)}"
        elif tag == "a" and "href" in attributes:
            marked = f"[{core}]({_escape_url(attributes['href'])})"
        else:
            marked = f"{_EMPHASIS.get(tag, '')}{core}{_EMPHASIS.get(tag, '')}"
        return text.replace(core, marked, 1)
