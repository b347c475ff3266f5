"""The `extract` command, which returns the records that a page repeats."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from chrome_agent.commands.base.common import TargetRequest
from chrome_agent.commands.base.context import CommandContext
from chrome_agent.commands.base.declaration import CliSpec, command
from chrome_agent.commands.base.schema_validation import Schema, check_schema, validate_result
from chrome_agent.errors import Failure
from chrome_agent.features.extract.records.record import ExtractedRecord, StopReason
from chrome_agent.page import targets
from chrome_agent.snapshot.node import quote
from chrome_agent.types import Json, ReplyModel

_MAX_CSV_RECORDS = 100_000
_RECORD_KEYS = ("title", "url", "price", "date", "image", "text")


class ExtractRequest(TargetRequest, frozen=True, kw_only=True):
    """Give the records that the page repeats: results, cards, rows.

    No selector is needed. Navigation and adverts are left out.
    """

    selector: (
        Annotated[str, Meta(description="A selector of where to look, or of the records themselves.")] | None
    ) = None
    limit: Annotated[int, Meta(ge=1, description="Most records: 10, or all for csv.")] | None = None
    scroll: Annotated[bool, Meta(description="Scroll on, to collect from a lazy list.")] = False
    next: (
        Annotated[str, Meta(description="A selector of the next-page control, to click and collect on.")]
        | None
    ) = None
    a11y: Annotated[bool, Meta(description="Work from the accessibility tree, not the DOM.")] = False
    format: Annotated[Literal["json", "csv"], Meta(description="`csv` gives `csv` in place of `items`.")] = (
        "json"
    )
    schema: Schema | None = None

    def check(self) -> None:
        super().check()
        check_schema(self.schema)

    def traits(self) -> Json:
        return {"acts": self.next is not None}


class ExtractReply(ReplyModel, kw_only=True):
    items: list[ExtractedRecord] | None = None
    csv: str | None = None
    # How many records were found, and how many of them are in this reply.
    count: int
    returned: int
    truncated: bool
    pattern: str
    adverts: int = 0
    pages: int | None = None
    # Why scroll or next went no further.
    stopped: StopReason | None = None
    warnings: list[str] = []


def _show(reply: Json, _: Json) -> str:
    if "csv" in reply:
        return str(reply["csv"]).removesuffix("\n")
    facts = "".join(f", {key}={reply[key]}" for key in ("pages", "stopped", "adverts") if key in reply)
    lines = [f"{reply['returned']} of {reply['count']} records ({reply['pattern']}){facts}"]
    for item in reply["items"]:
        texts = [
            item[key] for key in ("title", "text", "price", "date") if key in item and "columns" not in item
        ]
        cells = [f"{name}: {value}" for name, value in item.get("columns", {}).items()]
        rest = item["fields"] if isinstance(item.get("fields"), list) else ()
        links = [item.get("url"), f"image={item['image']}" if "image" in item else None]
        lines.append(" ".join(filter(None, [quote(" | ".join([*texts, *cells, *rest])), *links])))
    return "\n".join(lines)


@command("extract", CliSpec("extract --limit 30", show=_show), group="Look", repeatable=True, acts=True)
async def extract(request: ExtractRequest, context: CommandContext) -> ExtractReply:
    from chrome_agent.features.extract.collector import RecordCollector

    limit = request.limit or (_MAX_CSV_RECORDS if request.format == "csv" else 10)
    if request.target and request.within:
        # A selector may match every record, so its first match is what is waited for.
        first = msgspec.structs.replace(request, nth=request.nth or 0) if request.selector else request
        await targets.locate(context.page_context, first, "container")
    collector = RecordCollector(context.page_context, request.target, request.a11y)
    await collector.read_page()
    stopped = None
    if request.scroll or request.next is not None:
        stopped = await collector.collect(limit, scroll=request.scroll, next_selector=request.next)
    if collector.group is None or collector.count < 2:
        raise Failure(
            "not_found",
            "No repeating records were found" + (" in the page." if request.target is None else " there."),
            "Use read for an article or text for anything else; or give the list's selector, or its frame.",
        )
    records = collector.records(limit)
    csv = _format_csv(records) if request.format == "csv" else None
    if request.schema is not None:
        items = msgspec.to_builtins(records)
        validate_result(
            request.schema if _is_array_schema(request.schema) else _array_schema(request.schema), items
        )
    _add_cells_as_fields(records)
    return ExtractReply(
        items=records if request.format == "json" else None,
        csv=csv,
        count=collector.count,
        returned=len(records),
        truncated=len(records) < collector.count,
        pattern=collector.group.pattern,
        adverts=collector.group.adverts,
        pages=None if request.next is None else collector.pages,
        stopped=stopped,
        warnings=collector.warnings,
    )


def _add_cells_as_fields(records: list[ExtractedRecord]) -> None:
    """Not in a table with rows of detail under its records, whose text `fields` holds."""
    if not any(record.fields for record in records):
        for record in records:
            record.fields = record.columns or []


def _is_array_schema(schema: Json) -> bool:
    """Whether the schema is for the whole list. A schema for one record would accept any list unchecked."""
    kind = schema.get("type", ())
    return "array" in kind or (
        not kind and bool({"items", "prefixItems", "minItems", "maxItems", "contains"} & set(schema))
    )


def _array_schema(schema: Json) -> Json:
    # An $id keeps the record schema's references relative to its own root once it is nested.
    record = {"$id": "urn:record", **schema}
    dialect = {"$schema": record.pop("$schema")} if "$schema" in record else {}
    return {**dialect, "items": record}


def _format_csv(records: list[ExtractedRecord]) -> str:
    from chrome_agent.store.spreadsheet import to_csv

    columns = list(dict.fromkeys(name for record in records for name in record.columns or ()))
    # A table's cells already hold its titles, prices and dates.
    candidate_keys = ("url", "image") if columns else _RECORD_KEYS
    used_keys = [key for key in candidate_keys if any(getattr(record, key) for record in records)]
    field_count = max(len(record.fields) for record in records)
    header = [*columns, *(f"{key} (record)" if key in columns else key for key in used_keys)]
    rows = (
        [
            *((record.columns or {}).get(name, "") for name in columns),
            *(getattr(record, key) or "" for key in used_keys),
            *record.fields,
            *[""] * (field_count - len(record.fields)),
        ]
        for record in records
    )
    return to_csv([[*header, *(f"field {index + 1}" for index in range(field_count))], *rows])
