"""Commands as MCP tools."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import msgspec

from chrome_agent.commands.base.declaration import Command, commands
from chrome_agent.commands.base.settings import Envelope
from chrome_agent.errors import Failure, nearest
from chrome_agent.types import Json

# A model reads all of tools/list in every conversation, so the default set is chosen, not grown.
EVERYDAY = (  # noqa: SIM905
    "goto back inspect click fill fill_form type press select check uncheck hover scroll upload download "
    "wait assert text read extract screenshot eval tabs close"
).split()
# Keys that an everyday tool takes but does not list, until --tools asks for it.
_SELDOM = {
    "*": "max_depth inside space",
    "goto": "headers",
    "back": "inspect",
    "inspect": "verbose limit max_chars",
    "click": "modifiers",
    "hover": "xy",
    "select": "by",
    "wait": "what pattern idle_ms",
    "download": "filename max_bytes inspect",
    "read": "html",
    "extract": "a11y schema",
    "eval": "schema",
    "screenshot": "filename format quality max_height region",
    "close": "purge idle orphans",
}
# The tool that also hands over the rest of an answer that was cut.
CONTINUES = "text"
# Some of their keys run the caller's script.
_MAY_RUN_SCRIPT = ("wait",)
_KEPT = ("type", "enum", "items", "properties", "required", "anyOf", "description", "default")


class ToolSpec(NamedTuple):
    command: Command
    # With all of its keys and its whole description.
    in_full: bool


def groups() -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for command in commands().values():
        # No other group brings cdp along.
        for group in ["cdp"] if command.exposes_cdp else [command.group.lower().replace(" ", "-"), "all"]:
            found.setdefault(group, []).append(command.name)
    return found


def chosen(extra: Iterable[str]) -> list[ToolSpec]:
    """The everyday commands, then those of the groups and names in `extra`."""
    known, by_group = commands(), groups()
    names: list[str] = []
    for word in filter(None, (part.strip().lower() for each in extra for part in each.split(","))):
        if word not in by_group and word.replace("-", "_") not in known:
            close = nearest(word, [*by_group, *known])
            raise Failure(
                "bad_request",
                f"--tools has no group or command {word[:80]!r}.",
                (f"Did you mean {close}? " if close else "")
                + f"The groups are {', '.join(sorted(by_group))}.",
            )
        names += by_group.get(word) or [word.replace("-", "_")]
    return [ToolSpec(known[name], name in names) for name in dict.fromkeys([*EVERYDAY, *names])]


def describe(offered: list[ToolSpec]) -> list[Json]:
    """The tools, as tools/list gives them. A key that many share is explained where it first comes."""
    explained: set[tuple[str, str]] = set()
    shared = _schema(Envelope)["properties"]
    tools = []
    for command, in_full in offered:
        schema = _schema(command.request)
        keys = schema.setdefault("properties", {})
        if command.needs != "nothing":
            keys.setdefault("page", dict(shared["page"]))
        if command.navigates or command.name == "wait":
            keys.setdefault("timeout", dict(shared["timeout"]))
        if command.name == CONTINUES:
            keys["more"] = {"type": "string", "description": "From an answer that was cut: gives the rest."}
        if not in_full:
            _leave_out(schema, f"{_SELDOM['*']} {_SELDOM.get(command.name, '')}".split())
        _explain_once(schema, explained)
        tools.append(
            {
                "name": command.name,
                "description": " ".join(command.doc.split()) if in_full else command.summary,
                "inputSchema": schema,
                "annotations": _annotations(command),
            }
        )
    return tools


def _annotations(command: Command) -> Json:
    if command.is_read_only:
        return {"readOnlyHint": True}
    scripts = command.runs_script or command.name in _MAY_RUN_SCRIPT
    harms = command.acts or scripts or command.writes_files or command.needs != "page"
    return {"readOnlyHint": False, "destructiveHint": harms}


def _schema(kind: type[msgspec.Struct]) -> Json:
    (top,), definitions = msgspec.json.schema_components([kind], ref_template="{name}")
    return _plain(top, definitions, ())


def _plain(schema: Json, definitions: Json, within: tuple[str, ...]) -> Json:
    """Without references or nulls, which some clients cannot take, or the bounds that the engine checks."""
    schema = dict(schema)
    if name := schema.pop("$ref", None):
        inner = {"type": "object"} if name in within else definitions[name]
        schema, within = {k: v for k, v in inner.items() if k != "description"} | schema, (*within, name)
    options = [
        _plain(each, definitions, within) for each in schema.pop("anyOf", ()) if each.get("type") != "null"
    ]
    if options:
        schema = (options[0] if len(options) == 1 else {"anyOf": options}) | schema
        if "description" in options[0] and len(options) > 1:
            schema.setdefault("description", options[0].pop("description"))
        return _pruned(schema)
    if "prefixItems" in schema:
        schema["items"] = schema.pop("prefixItems")[0]
    if schema.get("type") == "array":
        schema["items"] = _plain(schema.get("items") or {}, definitions, within)
    if "properties" in schema:
        schema["properties"] = {k: _plain(v, definitions, within) for k, v in schema["properties"].items()}
    if "enum" in schema and all(isinstance(each, str) for each in schema["enum"]):
        schema["type"] = "string"
    return _pruned(schema)


def _pruned(schema: Json) -> Json:
    return {key: schema[key] for key in _KEPT if schema.get(key) or (key == "items" and key in schema)}


def _objects(schema: Json) -> Iterator[Json]:
    """The properties of this schema and of each one within it."""
    keys = schema.get("properties", {})
    yield keys
    for each in filter(None, (*keys.values(), *schema.get("anyOf", ()), schema.get("items"))):
        yield from _objects(each)


def _leave_out(schema: Json, seldom: list[str]) -> None:
    for keys in _objects(schema):
        for key in seldom:
            keys.pop(key, None)


def _explain_once(schema: Json, explained: set[tuple[str, str]]) -> None:
    for keys in _objects(schema):
        for key, each in keys.items():
            if (said := (key, each.get("description"))) in explained:
                each.pop("description", None)
            explained.add(said)
