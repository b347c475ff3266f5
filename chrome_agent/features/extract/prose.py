"""An article's tree, {tag, attributes, children}, as plain text or as Markdown."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from typing import TYPE_CHECKING, TypeAlias
from urllib.parse import quote

if TYPE_CHECKING:
    from chrome_agent.injected.results import ArticleNode

_BLOCKS = frozenset(
    "address article aside blockquote caption dd details div dl dt fieldset figcaption figure footer "  # noqa: SIM905
    "h1 h2 h3 h4 h5 h6 header hr li main ol p pre section summary table ul".split()
)
_EMPHASIS = {"b": "**", "strong": "**", "i": "*", "em": "*", "del": "~~", "s": "~~"}
_SPECIAL = re.compile(r"[\\`*\[\]<~]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)")
_OPENS_BLOCK = re.compile(r"^(?:(?=#{1,6}(?: |$)|>|[+-] |[-=]+$)|\d+(?=[.)](?: |$)))", re.M)
_SPACE = re.compile(r"[ \t\r\n\f]+")
_MAX_COLSPAN = 50
# Rowspans are ignored beyond this column, or a small page could produce a huge table.
_MAX_ROWSPAN_COLUMNS = 200

Content: TypeAlias = "ArticleNode | str"


def render_article(tree: ArticleNode, *, markdown: bool, scrub: Callable[[str], str] = str) -> str:
    """`scrub` sees text before it is escaped, which would disguise a secret."""
    return scrub("\n\n".join(_Writer(markdown, scrub).blocks(tree["children"])))


def _is_block(content: Content) -> bool:
    return not isinstance(content, str) and (
        content["tag"] in _BLOCKS or any(map(_is_block, content["children"]))
    )


def _verbatim(content: Content) -> str:
    if isinstance(content, str):
        return content
    text = "".join(map(_verbatim, content["children"]))
    return text.removesuffix("\n") + "\n" if content["tag"] in ("br", "div", "p") else text


def _outermost(node: ArticleNode, *tags: str) -> Iterator[ArticleNode]:
    """The outermost elements with one of these tags."""
    for child in node["children"]:
        if not isinstance(child, str):
            yield from [child] if child["tag"] in tags else _outermost(child, *tags)


def _row_groups(table: ArticleNode) -> Iterator[list[ArticleNode]]:
    """The rows of each head, body and foot. A rowspan ends with its group."""
    sections = _outermost(table, "thead", "tbody", "tfoot", "tr")
    for are_rows, run in groupby(sections, lambda section: section["tag"] == "tr"):
        elements = list(run)
        yield from [elements] if are_rows else (list(_outermost(group, "tr")) for group in elements)


def _fence(code: str, min_length: int) -> str:
    return "`" * max([min_length, *(len(run) + 1 for run in re.findall("`+", code))])


def _escape_url(url: str) -> str:
    return re.sub(r"[\s()<>\\]", lambda match: quote(match[0]), url)


def _int_attribute(node: ArticleNode, attribute: str) -> int:
    text = node["attributes"].get(attribute, "")
    return int(text) if re.fullmatch(r"\d{1,9}", text) else 1


class _Writer:
    def __init__(self, markdown: bool, scrub: Callable[[str], str]) -> None:
        self._markdown = markdown
        self._scrub = scrub

    def blocks(self, contents: list[Content]) -> list[str]:
        blocks: list[str] = []
        for is_block, run in groupby(contents, _is_block):
            if is_block:
                blocks += [text for node in run if not isinstance(node, str) for text in self._block(node)]
                continue
            lines = [re.sub(" +", " ", line).strip() for line in self._joined(run).split("\n")]
            text = "\n".join(filter(None, lines))
            blocks.append(
                _OPENS_BLOCK.sub(r"\g<0>\\", text).replace("\n", "  \n") if self._markdown else text
            )
        return list(filter(None, blocks))

    def _block(self, node: ArticleNode) -> list[str]:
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

    def _line(self, node: ArticleNode) -> str:
        return " ".join(self._joined(node["children"]).split())

    def _code(self, node: ArticleNode) -> str:
        code = _verbatim(node).strip("\n")
        if not self._markdown:
            return code
        languages = (
            each["attributes"].get("data-language", "") for each in (node, *_outermost(node, "code"))
        )
        language = next((name for name in languages if re.fullmatch(r"[\w+#-]+", name)), "")
        return f"{_fence(code, 3)}{language}\n{code}\n{_fence(code, 3)}"

    def _list(self, node: ArticleNode) -> str:
        items: list[str] = []
        for child in node["children"]:
            if text := "\n".join(self.blocks([child])):
                marker = f"{_int_attribute(node, 'start') + len(items)}. " if node["tag"] == "ol" else "- "
                items.append(marker + text.replace("\n", "\n" + " " * len(marker)))
        return "\n".join(items)

    def _table(self, node: ArticleNode) -> str:
        rows = [row for group in _row_groups(node) for row in self._grid(group)]
        if not self._markdown or not rows:
            return "\n".join("\t".join(row) for row in rows)
        width = max(map(len, rows))
        rows.insert(1, ["---"] * width)
        padded = ([cell.replace("|", "\\|") for cell in row] + [""] * (width - len(row)) for row in rows)
        return "\n".join(f"| {' | '.join(row)} |" for row in padded)

    def _grid(self, rows: list[ArticleNode]) -> Iterator[list[str]]:
        """The texts of each row. A spanning cell's text goes in its first slot, and its other slots are empty."""
        # By column, the first row that no cell from above reaches.
        free_from: dict[int, int] = {}
        for row_index, row in enumerate(rows):
            texts: list[str] = []
            for cell in _outermost(row, "td", "th"):
                while free_from.get(len(texts), 0) > row_index:
                    texts.append("")
                first = len(texts)
                texts += [self._line(cell), *[""] * (min(_int_attribute(cell, "colspan"), _MAX_COLSPAN) - 1)]
                # A rowspan of 0 means all the remaining rows.
                end = row_index + (_int_attribute(cell, "rowspan") or len(rows))
                for column in range(first, min(len(texts), _MAX_ROWSPAN_COLUMNS)):
                    free_from[column] = max(end, free_from.get(column, 0))
            yield texts

    def _joined(self, contents: Iterable[Content]) -> str:
        texts: list[str] = []
        for text in filter(None, map(self._inline, contents)):
            # An exclamation mark right before a link would make it an image.
            if self._markdown and text.startswith("[") and texts and texts[-1].endswith("!"):
                texts[-1] = texts[-1][:-1] + "\\!"
            texts.append(text)
        return "".join(texts)

    def _inline(self, content: Content) -> str:
        if isinstance(content, str):
            text = self._scrub(_SPACE.sub(" ", content))
            return _SPECIAL.sub(r"\\\g<0>", text) if self._markdown else text
        tag, attributes = content["tag"], content["attributes"]
        if tag == "br":
            return "\n"
        text = self._joined(content["children"])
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
            code = _SPACE.sub(" ", _verbatim(content)).strip()
            gap = " " * ("`" in code)
            marked = f"{_fence(code, 1)}{gap}{code}{gap}{_fence(code, 1)}"
        elif tag == "a" and "href" in attributes:
            marked = f"[{core}]({_escape_url(attributes['href'])})"
        else:
            marked = f"{_EMPHASIS.get(tag, '')}{core}{_EMPHASIS.get(tag, '')}"
        return text.replace(core, marked, 1)
