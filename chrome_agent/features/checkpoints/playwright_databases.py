"""IndexedDB databases in Playwright's storage state, to and from those of a checkpoint."""

import json
from typing import Any

import msgspec

from chrome_agent.features.checkpoints.format import Database
from chrome_agent.types import Json

# The tags of indexed-db.js that Playwright does not have.
_OWN_TAGS = ("blob", "key", "map", "set")


def from_playwright(database: Json) -> Database:
    """Raises LookupError, TypeError or ValueError for one that is malformed."""
    stores = [
        {
            **_with_one_key_path(store),
            "indexes": [_with_one_key_path(index) for index in store.get("indexes", ())],
            "records": json.dumps(
                [[_tagged(each, "key"), _tagged(each, "value")] for each in store.get("records", ())]
            ),
        }
        for store in database.get("stores", ())
    ]
    return msgspec.convert({**database, "stores": stores}, Database)


def to_playwright(database: Database) -> tuple[Json, int]:
    """Also returns how many records were left out, because Playwright cannot hold their values."""
    converted, left_out = msgspec.to_builtins(database), 0
    for store in converted["stores"]:
        pairs = json.loads(store["records"])
        store["records"] = [
            {"valueEncoded": value} | ({"keyEncoded": key} if store["keyPath"] is None else {})
            for key, value in pairs
            if not _has_own_tag(value)
        ]
        left_out += len(pairs) - len(store["records"])
        for each in (store, *store["indexes"]):
            if (key_path := each.pop("keyPath")) is not None:
                each["keyPathArray" if isinstance(key_path, list) else "keyPath"] = key_path
    return converted, left_out


def _with_one_key_path(described: Json) -> Json:
    return {**described, "keyPath": described.get("keyPathArray", described.get("keyPath"))}


def _tagged(record: Json, part: str) -> Any:
    return record[f"{part}Encoded"] if f"{part}Encoded" in record else _tag_json(record.get(part))


def _tag_json(value: Any) -> Any:
    if isinstance(value, list):
        return {"a": [_tag_json(each) for each in value]}
    if isinstance(value, dict):
        return {"o": [{"k": key, "v": _tag_json(each)} for key, each in value.items()]}
    return {"v": "null"} if value is None else value


def _has_own_tag(tagged: Any) -> bool:
    if not isinstance(tagged, dict):
        return False
    inner = [*tagged.get("a", ()), *(each["v"] for each in tagged.get("o", ()))]
    is_view = tagged.get("ta", {}).get("k") == "view"
    return is_view or any(tag in tagged for tag in _OWN_TAGS) or any(map(_has_own_tag, inner))
