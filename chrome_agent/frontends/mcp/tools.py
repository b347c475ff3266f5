"""Selects the commands to offer as MCP tools, and builds their descriptions and schemas."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import msgspec

from chrome_agent.commands.base.declaration import Command, commands
from chrome_agent.commands.base.settings import Envelope
from chrome_agent.errors import Failure, nearest
from chrome_agent.types import Json

# A model reads all of tools/list in every conversation, so the default set is a short, fixed list.
DEFAULT_TOOLS = (  # noqa: SIM905
    "goto back inspect click fill fill_form type press select check uncheck hover scroll upload download "
    "wait assert text read extract screenshot eval tabs close"
).split()
# Keys that a default tool accepts but leaves out of its schema, unless --tools names the tool or its group.
_UNLISTED_KEYS = {
    "*": "max_depth inside space match nth",
    "goto": "headers",
    "back": "inspect",
    "inspect": "verbose limit max_chars selector role name format",
    "click": "modifiers",
    "fill_form": "commit",
    "hover": "xy",
    "select": "by",
    "wait": "what pattern idle_ms role name",
    "download": "filename max_bytes inspect",
    "read": "html",
    "extract": "a11y schema uid role name",
    "eval": "schema uid role name",
    "screenshot": "filename format quality max_height region",
    "close": "purge idle orphans",
}
# Keys that many tools accept, and the only default tools that list them.
_LISTED_ONLY_BY = {"within": ("click", "assert"), "expect": ("goto", "click", "fill", "press")}
# The tool that also returns the rest of a truncated result.
CONTINUATION_TOOL = "text"
# Commands that run the caller's script only when given certain keys.
_MAY_RUN_SCRIPT = ("wait",)
_SCHEMA_KEYWORDS = ("type", "enum", "items", "properties", "required", "anyOf", "description", "default")


class ToolSpec(NamedTuple):
    command: Command
    # Whether to list all of the command's keys and its whole description.
    detailed: bool


def tool_groups() -> dict[str, list[str]]:
    by_group: dict[str, list[str]] = {}
    for command in commands().values():
        # Raw CDP commands are only in the group `cdp`, so that no other group, even `all`, enables them.
        for group in ["cdp"] if command.exposes_cdp else [command.group.lower().replace(" ", "-"), "all"]:
            by_group.setdefault(group, []).append(command.name)
    return by_group


def select_tools(extra: Iterable[str]) -> list[ToolSpec]:
    """The default tools, then those of the groups and names in `extra`."""
    known, by_group = commands(), tool_groups()
    names: list[str] = []
    for word in filter(None, (part.strip().lower() for each in extra for part in each.split(","))):
        if word not in by_group and word.replace("-", "_") not in known:
            closest = nearest(word, [*by_group, *known])
            raise Failure(
                "bad_request",
                f"--tools has no group or command {word[:80]!r}.",
                (f"Did you mean {closest}? " if closest else "")
                + f"The groups are {', '.join(sorted(by_group))}.",
            )
        names += by_group.get(word) or [word.replace("-", "_")]
    return [ToolSpec(known[name], name in names) for name in dict.fromkeys([*DEFAULT_TOOLS, *names])]


def describe_tools(specs: list[ToolSpec]) -> list[Json]:
    """The tools, as tools/list gives them. A key that several share is described only the first time."""
    described: set[tuple[str, str]] = set()
    shared = _input_schema(Envelope)["properties"]
    tools = []
    for command, detailed in specs:
        schema = _input_schema(command.request)
        properties = schema.setdefault("properties", {})
        if command.needs != "nothing":
            properties.setdefault("page", dict(shared["page"]))
        if command.navigates or command.name == "wait":
            properties.setdefault("timeout", dict(shared["timeout"]))
        if command.name == CONTINUATION_TOOL:
            properties["more"] = {
                "type": "string",
                "description": "From an answer that was cut: gives the rest.",
            }
        if not detailed:
            _remove_properties(
                schema, f"{_UNLISTED_KEYS['*']} {_UNLISTED_KEYS.get(command.name, '')}".split()
            )
            _remove_properties(
                schema, [key for key, names in _LISTED_ONLY_BY.items() if command.name not in names]
            )
        _drop_repeated_descriptions(schema, described)
        _move_keywords_into_unions(schema)
        tools.append(
            {
                "name": command.name,
                "description": " ".join(command.doc.split()) if detailed else command.summary,
                "inputSchema": schema,
                "annotations": _annotations(command),
            }
        )
    return tools


def _annotations(command: Command) -> Json:
    if command.is_read_only:
        return {"readOnlyHint": True}
    runs_script = command.runs_script or command.name in _MAY_RUN_SCRIPT
    destructive = command.acts or runs_script or command.writes_files or command.needs != "page"
    return {"readOnlyHint": False, "destructiveHint": destructive}


def _input_schema(kind: type[msgspec.Struct]) -> Json:
    (top,), definitions = msgspec.json.schema_components([kind], ref_template="{name}")
    return _simplify_schema(top, definitions, ())


def _simplify_schema(schema: Json, definitions: Json, parent_refs: tuple[str, ...]) -> Json:
    """Inline references and drop nulls, which some clients reject. Drop bounds too: the engine checks them."""
    schema = dict(schema)
    if name := schema.pop("$ref", None):
        inner = {"type": "object"} if name in parent_refs else definitions[name]
        schema, parent_refs = (
            {k: v for k, v in inner.items() if k != "description"} | schema,
            (*parent_refs, name),
        )
    options = [
        _simplify_schema(each, definitions, parent_refs)
        for each in schema.pop("anyOf", ())
        if each.get("type") != "null"
    ]
    if options:
        schema = (options[0] if len(options) == 1 else {"anyOf": options}) | schema
        if "description" in options[0] and len(options) > 1:
            schema.setdefault("description", options[0].pop("description"))
        return _prune_keywords(schema)
    if "prefixItems" in schema:
        schema["items"] = schema.pop("prefixItems")[0]
    if schema.get("type") == "array":
        schema["items"] = _simplify_schema(schema.get("items") or {}, definitions, parent_refs)
    if "properties" in schema:
        schema["properties"] = {
            k: _simplify_schema(v, definitions, parent_refs) for k, v in schema["properties"].items()
        }
    if not schema.keys() & {"type", "enum"}:
        # Vertex AI rejects a schema with no type. Of any JSON, an object is the most useful to offer.
        schema["type"] = "object"
    if "enum" in schema and all(isinstance(each, str) for each in schema["enum"]):
        schema["type"] = "string"
    return _prune_keywords(schema)


def _prune_keywords(schema: Json) -> Json:
    return {
        key: schema[key] for key in _SCHEMA_KEYWORDS if schema.get(key) or (key == "items" and key in schema)
    }


def _walk_properties(schema: Json) -> Iterator[Json]:
    """The properties of this schema and of each one within it."""
    properties = schema.get("properties", {})
    yield properties
    for each in filter(None, (*properties.values(), *schema.get("anyOf", ()), schema.get("items"))):
        yield from _walk_properties(each)


def _move_keywords_into_unions(schema: Json) -> None:
    """Vertex AI rejects any keyword beside `anyOf`, so the first option takes the description."""
    if options := schema.get("anyOf"):
        options[:] = [inner for option in options for inner in option.get("anyOf", [option])]
        schema.pop("default", None)
        if description := schema.pop("description", None):
            options[0]["description"] = description
    for each in filter(None, (*schema.get("properties", {}).values(), *(options or ()), schema.get("items"))):
        _move_keywords_into_unions(each)


def _remove_properties(schema: Json, names: list[str]) -> None:
    for properties in _walk_properties(schema):
        for key in names:
            properties.pop(key, None)


def _drop_repeated_descriptions(schema: Json, described: set[tuple[str, str]]) -> None:
    for properties in _walk_properties(schema):
        for key, each in properties.items():
            if (pair := (key, each.get("description"))) in described:
                each.pop("description", None)
            described.add(pair)
