"""An HTTP call, from a HAR file or from a page, and whether it is one to an API."""

import re
from dataclasses import dataclass, field
from urllib.parse import urlsplit

_DATA_TYPE = re.compile(r"json|proto|grpc|msgpack|cbor|event-stream|(?<!\+)xml", re.I)


@dataclass(frozen=True, kw_only=True)
class ApiCall:
    method: str
    url: str
    # Names are in lower case.
    request_headers: dict[str, str] = field(default_factory=dict)
    request_type: str = ""
    request_body: bytes = b""
    # 0 if no response came.
    status: int = 0
    response_type: str = ""
    response_body: bytes = b""


def is_api_call(call: ApiCall, resource_type: str | None) -> bool:
    """Whether a request is for data, and not a page, an asset or a preflight."""
    try:
        scheme = urlsplit(call.url).scheme
    except ValueError:
        return False
    if scheme not in ("http", "https") or "access-control-request-method" in call.request_headers:
        return False
    if call.method.upper() != "GET":
        return True
    if resource_type:
        return resource_type.lower() in ("xhr", "fetch", "eventsource")
    return call.request_headers.get("sec-fetch-dest") == "empty" or bool(
        _DATA_TYPE.search(call.response_type)
    )
