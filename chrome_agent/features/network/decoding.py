"""Hands a page's traffic to the analysis worker, which has the decoders."""

from collections.abc import Sequence
from dataclasses import replace

from chrome_agent.analysis.api_calls import ApiCall, is_api_call
from chrome_agent.analysis.jobs import AnalysisFindings, AnalysisJob
from chrome_agent.analysis.worker import run_in_worker
from chrome_agent.features.network.request_viewer import RequestViewer
from chrome_agent.page.network_manager import HttpRequest
from chrome_agent.types import Json


async def decode_bodies(
    bodies: Sequence[tuple[bytes, str]], viewer: RequestViewer, max_chars: int, timeout_s: float
) -> list[Json]:
    """Each body, given with its content type, as redacted data of about `max_chars` at most."""
    if not bodies:
        return []
    job = AnalysisJob(
        kind="traffic",
        inputs=[data for data, _ in bodies],
        options={"content_types": [content_type for _, content_type in bodies], "max_chars": max_chars},
        redactor=viewer.redactor,
    )
    decoded: list[Json] = (await run_in_worker(job, timeout_s)).result["bodies"]
    return decoded


async def summarize_calls(
    http_requests: Sequence[HttpRequest], viewer: RequestViewer, limit: int, whole: bool, timeout_s: float
) -> AnalysisFindings:
    """The operations of the API calls among the requests. `whole` adds their OpenAPI document."""
    calls, lost = [], 0
    answered = {(each.method, each.url) for each in http_requests if each.from_service_worker}
    for each in http_requests:
        # A service worker that passes the page's request on makes no second call.
        if each.worker == "service_worker" and (each.method, each.url) in answered:
            continue
        call = ApiCall(
            method=each.method,
            url=viewer.url(each.url),
            request_headers=viewer.raw_request_headers(each),
            request_type=viewer.request_content_type(each),
            status=each.status or 0,
            response_type=each.mime,
        )
        if is_api_call(call, each.type):
            body = await viewer.raw_response_body(each)
            lost += body.missing is not None and each.decoded_size > 0
            sent = await viewer.raw_request_body(each)
            calls.append(replace(call, request_body=sent or b"", response_body=body.binary or b""))
    job = AnalysisJob(
        kind="calls", inputs=[], calls=calls, limit=limit, whole=whole, redactor=viewer.redactor
    )
    found = await run_in_worker(job, timeout_s)
    if lost:
        found.warnings.append(
            f"Chrome no longer has {lost} of the responses, so no schema describes them. "
            "It drops them when the page goes to another document."
        )
    return found
