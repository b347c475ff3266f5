"""Whether the JSON of a response with a good status says that the request failed."""

from typing import Any

_MAX_CHARS = 300
_NO_REASON = "The response says that it failed."


def reported_error(body: Any) -> str | None:
    """The reason that it gives, or None for a response that reports no failure."""
    if isinstance(body, list):
        # GraphQL and JSON-RPC answer a batch with a list of results. Any other list is data.
        results = (
            each
            for each in body[:20]
            if isinstance(each, dict)
            and (each.keys() <= {"data", "errors", "extensions"} or "jsonrpc" in each)
        )
        return next(filter(None, map(reported_error, results)), None)
    if not isinstance(body, dict):
        return None
    flags = [body[key] for key in ("ok", "success") if isinstance(body.get(key), bool)]
    if any(flags):
        return None
    # A record may have an `error` or a failed `status` of its own, as a job has. A record has an id.
    is_envelope = "id" not in body or "jsonrpc" in body
    says_failed = bool(flags) or (
        is_envelope
        and (
            (isinstance(body.get("errors"), list | dict) and _reason(body["errors"], 1))
            or (body.get("error") and len(body) <= 4)
            or (body.get("status") in ("error", "fail") and len(body) <= 4)
        )
    )
    return (_reason(body) or _NO_REASON)[:_MAX_CHARS] if says_failed else None


def _reason(value: Any, depth: int = 0) -> str | None:
    if isinstance(value, str) or depth > 4:
        return value.strip() if isinstance(value, str) else None
    if isinstance(value, dict):
        named = [
            value[key] for key in ("errors", "message", "error", "detail", "msg", "reason") if key in value
        ]
        # Below the top, an object without those keys maps field names to their errors.
        value = named or (list(value.values()) if depth else [])
    if not isinstance(value, list):
        return None
    return next(filter(None, (_reason(each, depth + 1) for each in value[:10])), None)
