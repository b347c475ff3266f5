"""The operations of `api.summarize_api` as an OpenAPI 3.1 document."""

from http.client import responses as reason_phrases

from chrome_agent.types import Json

# OpenAPI 3.1 has no place for any other method.
METHODS = ("GET", "PUT", "POST", "DELETE", "OPTIONS", "HEAD", "PATCH", "TRACE")


def build_openapi(operations: list[Json]) -> Json:
    operations = [each for each in operations if each["method"] in METHODS]
    origins = sorted({origin for each in operations for origin in each["origins"]})
    paths: Json = {}
    for each in operations:
        paths.setdefault(each["path"], {})[each["method"].lower()] = _operation_object(each, origins)
    document = {
        "openapi": "3.1.0",
        "info": {
            "title": f"API of {origins[0]}" if len(origins) == 1 else "Observed API",
            "description": "Inferred from observed calls. It describes what they sent and got, and nothing more.",
            "version": "0",
        },
        "servers": [{"url": origin} for origin in origins],
        "paths": paths,
    }
    if schemes := sorted({scheme for each in operations for scheme in each.get("auth", ())}):
        document["components"] = {
            "securitySchemes": {name: {"type": "http", "scheme": name} for name in schemes}
        }
    return document


def _operation_object(operation: Json, all_origins: list[str]) -> Json:
    responses = {
        status: {"description": reason_phrases.get(int(status), f"Status {status}")} | _content(content)
        for status, content in operation.get("responses", {}).items()
    }
    optional: Json = {
        "servers": [
            {"url": origin} for origin in operation["origins"] if operation["origins"] != all_origins
        ],
        "parameters": operation.get("parameters"),
        "security": [{scheme: []} for scheme in operation.get("auth", ())],
        "requestBody": _content(operation.get("request", {})),
        "responses": responses,
    }
    return {"x-observed-calls": operation["calls"]} | {key: value for key, value in optional.items() if value}


def _content(schemas: Json) -> Json:
    return (
        {"content": {mime: {"schema": schema} if schema else {} for mime, schema in schemas.items()}}
        if schemas
        else {}
    )
