"""The API calls in an HTTP Archive, from any browser or proxy."""

from urllib.parse import urlencode

import msgspec

from chrome_agent.analysis.api_calls import ApiCall, is_api_call
from chrome_agent.analysis.bodies import load_json
from chrome_agent.analysis.encodings import from_base64
from chrome_agent.errors import Failure


class _HarPair(msgspec.Struct):
    name: str
    value: str | None = None


class _HarBody(msgspec.Struct, rename="camel"):
    mime_type: str | None = None
    text: str | None = None
    encoding: str | None = None
    params: list[_HarPair] | None = None

    def data(self) -> bytes:
        if not self.text and self.params and "urlencoded" in (self.mime_type or ""):
            return urlencode([(each.name, each.value or "") for each in self.params]).encode()
        data = (self.text or "").encode(errors="replace")
        return from_base64(data) if self.encoding == "base64" else data


class _HarRequest(msgspec.Struct, rename="camel"):
    method: str
    url: str
    headers: list[_HarPair] = []
    post_data: _HarBody | None = None


class _HarResponse(msgspec.Struct):
    status: int = 0
    content: _HarBody | None = None


class _HarEntry(msgspec.Struct):
    request: _HarRequest
    response: _HarResponse | None = None
    resource_type: str | None = msgspec.field(name="_resourceType", default=None)


class _HarLog(msgspec.Struct):
    entries: list[_HarEntry]


class _HarFile(msgspec.Struct):
    log: _HarLog


def read_har(data: bytes) -> tuple[list[ApiCall], int]:
    """The API calls, and the number of other requests."""
    try:
        entries = msgspec.convert(load_json(data), _HarFile, strict=False).log.entries
    except msgspec.ValidationError as error:
        raise Failure(
            "bad_request",
            f"The input is JSON, but not a HAR: {error}.",
            "Export one from network or from DevTools.",
        ) from None
    calls = []
    for entry in entries:
        request, response = entry.request, entry.response or _HarResponse()
        sent, received = request.post_data or _HarBody(), response.content or _HarBody()
        headers = {each.name.lower(): each.value or "" for each in request.headers}
        call = ApiCall(
            method=request.method,
            url=request.url,
            request_headers=headers,
            request_type=headers.get("content-type") or sent.mime_type or "",
            request_body=sent.data(),
            status=response.status,
            response_type=received.mime_type or "",
            response_body=received.data(),
        )
        if is_api_call(call, entry.resource_type):
            calls.append(call)
    return calls, len(entries) - len(calls)
