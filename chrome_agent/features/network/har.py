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


async def build_har(exchanges: list[HttpRequest], viewer: RequestViewer, title: str, *, bodies: bool) -> Json:
    entries = [await _build_entry(each, viewer, bodies) for each in exchanges]
    pages = [
        {"startedDateTime": first["startedDateTime"], "id": _PAGE_ID, "title": title, "pageTimings": {}}
        for first in entries[:1]
    ]
    creator = {"name": "chrome-agent", "version": __version__}
    return {"log": {"version": "1.2", "creator": creator, "pages": pages, "entries": entries}}


def _uri(url: str) -> str:
    """Chrome leaves some characters as they are that a URI may not have. Brackets belong only around a host."""
    safe = "%/:=&?~+!$,;'@()*"
    head = found[0] if (found := re.match(r"\w+://[^/?#]*", url)) else ""
    return quote(head, safe=f"{safe}[]") + quote(url[len(head) :], safe=safe)


async def _build_entry(exchange: HttpRequest, viewer: RequestViewer, bodies: bool) -> Json:
    answer, url = exchange.response or {}, viewer.url(exchange.url)
    asked, told = (viewer.headers(exchange, response=side) for side in (False, True))
    protocol = answer.get("protocol", "")
    common = {"httpVersion": _HTTP_VERSIONS.get(protocol, protocol.upper()), "headersSize": -1}
    sent = await viewer.request_body(exchange)
    request = {
        "method": exchange.method,
        "url": _uri(url),
        "headers": _pairs(asked),
        "queryString": _pairs(parse_qsl(url.partition("?")[2], keep_blank_values=True)),
        "cookies": _cookies([each for value in _header_values(asked, "cookie") for each in value.split(";")]),
        "bodySize": -1 if exchange.request.get("hasPostData") else 0,
        **common,
    }
    if sent is not None:
        request["postData"] = {"mimeType": viewer.request_content_type(exchange), "text": sent}
    content: Json = {"size": exchange.decoded, "mimeType": exchange.mime or "x-unknown"}
    if bodies:
        body = await viewer.response_body(exchange)
        if body.binary is not None:
            content |= {"text": base64.b64encode(body.binary).decode(), "encoding": "base64"}
        else:
            content |= {"comment": f"No body: {body.missing}."} if body.missing else {"text": body.text}
    response = {
        "status": exchange.status or 0,
        "statusText": answer.get("statusText", ""),
        "headers": _pairs(told),
        "cookies": _cookies([value.partition(";")[0] for value in _header_values(told, "set-cookie")]),
        "content": content,
        "redirectURL": next(iter(_header_values(told, "location")), ""),
        "bodySize": -1,
        "_transferSize": exchange.size,
        **common,
    }
    if not exchange.arrived:
        response["comment"] = "Still under way."
    if exchange.error:
        response["_error"] = exchange.error
    phases = timings(exchange)
    entry = {
        "pageref": _PAGE_ID,
        "startedDateTime": datetime.fromtimestamp(exchange.wall_time, UTC).isoformat(timespec="milliseconds"),
        # `connect` includes `ssl`.
        "time": round(sum(ms for name, ms in phases.items() if ms > 0 and name != "ssl"), 3),
        "request": request,
        "response": response,
        "cache": {},
        "timings": phases,
        "_resourceType": exchange.type.lower(),
    }
    if address := answer.get("remoteIPAddress"):
        entry["serverIPAddress"] = address.strip("[]")
    return entry


def timings(exchange: HttpRequest) -> dict[str, float]:
    """Milliseconds in each phase; -1 for one that did not happen."""
    marks = (exchange.response or {}).get("timing")
    if not marks:
        return {"send": 0, "wait": round(exchange.duration_ms or 0, 3), "receive": 0}

    def between(start: str, end: str, absent: int) -> float:
        return float(max(0, marks[end] - marks[start])) if marks[start] >= 0 else absent

    queued = max(0, marks["requestTime"] - exchange.chrome_started) * 1000
    first = next((marks[name] for name in ("dnsStart", "connectStart", "sendStart") if marks[name] >= 0), 0)
    phases = {
        "blocked": queued + first,
        "dns": between("dnsStart", "dnsEnd", -1),
        "connect": between("connectStart", "connectEnd", -1),
        "ssl": between("sslStart", "sslEnd", -1),
        "send": between("sendStart", "sendEnd", 0),
        "wait": max(0, marks["receiveHeadersEnd"] - max(0, marks["sendEnd"])),
        "receive": max(0, (exchange.duration_ms or 0) - queued - marks["receiveHeadersEnd"]),
    }
    return {name: round(ms, 3) for name, ms in phases.items()}


def _pairs(pairs: list[tuple[str, str]]) -> list[Json]:
    return [{"name": name, "value": value} for name, value in pairs]


def _header_values(headers: list[tuple[str, str]], wanted: str) -> list[str]:
    return [value for name, value in headers if name.lower() == wanted]


def _cookies(settings: list[str]) -> list[Json]:
    return _pairs([each.strip().partition("=")[::2] for each in settings if each != REDACTED])
