"""Requests as an HTTP Archive, version 1.2."""

import base64
import re
from datetime import UTC, datetime
from urllib.parse import parse_qsl, quote

from chrome_agent.features.network.request_viewer import RequestViewer
from chrome_agent.page.network_manager import HttpRequest
from chrome_agent.secrets.redaction import REDACTED
from chrome_agent.types import Json
from chrome_agent.version import __version__

_PAGE_ID = "page_1"
_HTTP_VERSIONS = {"h2": "HTTP/2", "h3": "HTTP/3"}


async def build_har(
    http_requests: list[HttpRequest], viewer: RequestViewer, title: str, *, bodies: bool
) -> Json:
    entries = [await _build_entry(each, viewer, bodies) for each in http_requests]
    pages = [
        {"startedDateTime": first["startedDateTime"], "id": _PAGE_ID, "title": title, "pageTimings": {}}
        for first in entries[:1]
    ]
    creator = {"name": "chrome-agent", "version": __version__}
    return {"log": {"version": "1.2", "creator": creator, "pages": pages, "entries": entries}}


def _uri(url: str) -> str:
    """Escape the characters that Chrome leaves in a URL but a URI may not have, such as brackets outside the host."""
    safe = "%/:=&?~+!$,;'@()*"
    head = found[0] if (found := re.match(r"\w+://[^/?#]*", url)) else ""
    return quote(head, safe=f"{safe}[]") + quote(url[len(head) :], safe=safe)


async def _build_entry(http_request: HttpRequest, viewer: RequestViewer, bodies: bool) -> Json:
    cdp_response, url = http_request.response or {}, viewer.url(http_request.url)
    request_headers, response_headers = (
        viewer.headers(http_request, response=is_response) for is_response in (False, True)
    )
    protocol = cdp_response.get("protocol", "")
    common = {"httpVersion": _HTTP_VERSIONS.get(protocol, protocol.upper()), "headersSize": -1}
    post_data = await viewer.request_body(http_request)
    request = {
        "method": http_request.method,
        "url": _uri(url),
        "headers": _pairs(request_headers),
        "queryString": _pairs(parse_qsl(url.partition("?")[2], keep_blank_values=True)),
        "cookies": _cookies(
            [each for value in _header_values(request_headers, "cookie") for each in value.split(";")]
        ),
        "bodySize": -1 if http_request.request.get("hasPostData") else 0,
        **common,
    }
    if post_data is not None:
        request["postData"] = {"mimeType": viewer.request_content_type(http_request), "text": post_data}
    content: Json = {"size": http_request.decoded_size, "mimeType": http_request.mime or "x-unknown"}
    if bodies:
        body = await viewer.response_body(http_request)
        if body.binary is not None:
            content |= {"text": base64.b64encode(body.binary).decode(), "encoding": "base64"}
        else:
            content |= {"comment": f"No body: {body.missing}."} if body.missing else {"text": body.text}
    response = {
        "status": http_request.status or 0,
        "statusText": cdp_response.get("statusText", ""),
        "headers": _pairs(response_headers),
        "cookies": _cookies(
            [value.partition(";")[0] for value in _header_values(response_headers, "set-cookie")]
        ),
        "content": content,
        "redirectURL": next(iter(_header_values(response_headers, "location")), ""),
        "bodySize": -1,
        "_transferSize": http_request.size,
        **common,
    }
    if not http_request.body_received:
        response["comment"] = "Still under way."
    if http_request.error:
        response["_error"] = http_request.error
    phases = timings(http_request)
    entry = {
        "pageref": _PAGE_ID,
        "startedDateTime": datetime.fromtimestamp(http_request.wall_time, UTC).isoformat(
            timespec="milliseconds"
        ),
        # `connect` includes `ssl`.
        "time": round(sum(ms for name, ms in phases.items() if ms > 0 and name != "ssl"), 3),
        "request": request,
        "response": response,
        "cache": {},
        "timings": phases,
        "_resourceType": http_request.type.lower(),
    }
    if address := cdp_response.get("remoteIPAddress"):
        entry["serverIPAddress"] = address.strip("[]")
    return entry


def timings(http_request: HttpRequest) -> dict[str, float]:
    """Milliseconds in each phase; -1 for one that did not happen."""
    timing = (http_request.response or {}).get("timing")
    if not timing:
        return {"send": 0, "wait": round(http_request.duration_ms or 0, 3), "receive": 0}

    def between(start: str, end: str, absent: int) -> float:
        return float(max(0, timing[end] - timing[start])) if timing[start] >= 0 else absent

    queued = max(0, timing["requestTime"] - http_request.chrome_started) * 1000
    first = next((timing[name] for name in ("dnsStart", "connectStart", "sendStart") if timing[name] >= 0), 0)
    phases = {
        "blocked": queued + first,
        "dns": between("dnsStart", "dnsEnd", -1),
        "connect": between("connectStart", "connectEnd", -1),
        "ssl": between("sslStart", "sslEnd", -1),
        "send": between("sendStart", "sendEnd", 0),
        "wait": max(0, timing["receiveHeadersEnd"] - max(0, timing["sendEnd"])),
        "receive": max(0, (http_request.duration_ms or 0) - queued - timing["receiveHeadersEnd"]),
    }
    return {name: round(ms, 3) for name, ms in phases.items()}


def _pairs(pairs: list[tuple[str, str]]) -> list[Json]:
    return [{"name": name, "value": value} for name, value in pairs]


def _header_values(headers: list[tuple[str, str]], header_name: str) -> list[str]:
    return [value for name, value in headers if name.lower() == header_name]


def _cookies(pairs: list[str]) -> list[Json]:
    return _pairs([each.strip().partition("=")[::2] for each in pairs if each != REDACTED])
