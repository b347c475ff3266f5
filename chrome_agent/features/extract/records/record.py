"""A record as callers get it."""

from typing import Literal

from chrome_agent.types import ReplyModel

StopReason = Literal["end", "limit", "timeout", "no_new_records", "failed"]


class ExtractedRecord(ReplyModel):
    title: str | None = None
    url: str | None = None
    price: str | None = None
    image: str | None = None
    date: str | None = None
    # A table's cells by column heading; otherwise the record's remaining text, in order.
    fields: list[str] | dict[str, str] = []
    # The record's whole text, if it has no title.
    text: str | None = None
    columns: dict[str, str] | None = None
