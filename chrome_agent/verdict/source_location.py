"""A position in the page's code."""

from chrome_agent.types import Json, ReplyModel


class SourceLocation(ReplyModel):
    # The original file if a source map names one, or else the script's URL. Lines and columns count from 1.
    file: str
    line: int
    column: int
    # The position in the script that the browser ran, as URL:LINE:COLUMN, if `file` is from a source map.
    generated: str | None = None


def format_location(location: Json) -> str:
    return f"{location['file']}:{location['line']}:{location['column']}"
