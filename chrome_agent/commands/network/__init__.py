"""The `network` command: requests, their messages, statistics, a summary of the API, or a HAR file."""

import time

import orjson

from chrome_agent.commands.base.context import CommandContext
from chrome_agent.commands.base.declaration import CliSpec, command
from chrome_agent.commands.base.output_paths import output_path
from chrome_agent.commands.network.entries import (
    add_decoded_bodies,
    compute_stats,
    detailed_entry,
    has_failed,
    message_entries,
    summary_entry,
)
from chrome_agent.commands.network.models import NetworkReply, NetworkRequest
from chrome_agent.commands.network.output import format_reply
from chrome_agent.features.network import har
from chrome_agent.features.network.messages import carries_messages, read_messages
from chrome_agent.features.network.request_viewer import RequestViewer, find_request, missed_requests
from chrome_agent.features.network.routes import Route, RouteTable, matches_glob
from chrome_agent.page.network_manager import MAX_REQUESTS, HttpRequest
from chrome_agent.store.files import write_private

_MISSED_REQUESTS_WARNING = (
    "This document loaded before the engine was listening, so its earlier requests are known only from its "
    "timings: no method, headers or body, and not in a HAR file. Run reload to see everything."
)


@command(
    "network",
    CliSpec("network --filter /api --body", ("action",), show=format_reply),
    group="Look",
    writes_files=True,
)
async def network(request: NetworkRequest, context: CommandContext) -> NetworkReply:
    page = context.page
    suffix = ".har" if request.action == "har" else ".json"
    writes_file = context.command.writes_files
    path = output_path(context, request.filename, request.out, "network", suffix) if writes_file else None
    reply, earlier_messages = NetworkReply(count=0), None
    if request.action == "messages" and request.live:
        earlier_messages = {each[:2] for each in (await read_messages(page, list(page.network)))[0]}
    http_requests = await _collect_requests(request, context, reply)
    if page.frames.main.current_document:
        await page.frames.main.current_document.collect_secrets()
    viewer = RequestViewer(page, show_credentials=request.credentials)
    http_requests = [
        each for each in http_requests if _matches_filters(request, each, viewer) and (each.id or not path)
    ]
    reply.count = len(http_requests)
    if request.action == "api":
        from chrome_agent.features.network.decoding import summarize_calls

        found = await summarize_calls(
            http_requests, viewer, request.limit, bool(path), context.page_context.time_left
        )
        reply.count, reply.operations = found.result["calls"], found.result["operations"]
        reply.truncated, reply.warnings = bool(found.truncated), reply.warnings + found.warnings
        if path and found.product:
            write_private(path, found.product)
            reply.path, reply.size = str(path), len(found.product)
    elif request.action == "messages":
        streams = list(filter(carries_messages, http_requests))
        messages, reply.dropped_messages = await read_messages(page, streams)
        if earlier_messages is not None:
            messages = [each for each in messages if each[:2] not in earlier_messages]
        reply.count, reply.truncated = len(messages), len(messages) > request.limit
        reply.requests = [summary_entry(each, viewer) for each in streams[-request.limit :]]
        reply.stream_messages = await message_entries(
            request, context, streams, messages[-request.limit :], viewer
        )
    elif path:
        log = await har.build_har(
            http_requests, viewer, viewer.url(page.frames.main.url), bodies=request.body
        )
        data = orjson.dumps(log, option=orjson.OPT_INDENT_2)
        write_private(path, data)
        reply.path, reply.size = str(path), len(data)
    elif request.action == "stats":
        reply.stats = compute_stats(http_requests, viewer)
    else:
        listed = http_requests[-request.limit :]
        reply.requests = [await detailed_entry(request, each, viewer) for each in listed]
        if request.decode:
            await add_decoded_bodies(request, context, dict(zip(listed, reply.requests, strict=True)), viewer)
        reply.truncated = reply.count > request.limit
    return reply


async def _collect_requests(
    request: NetworkRequest, context: CommandContext, reply: NetworkReply
) -> list[HttpRequest]:
    page, started_at = context.page, time.monotonic()
    routes = page.feature(RouteTable)
    block_route = None if request.abort is None else Route(action="block", pattern=request.abort)
    if request.live:
        original_routes = routes.routes
        try:
            if block_route:
                await routes.set_routes([*original_routes, block_route])
            await page.wait_until(lambda: False, time.monotonic() + request.live)
        finally:
            await routes.set_routes(original_routes)
        reply.blocked = block_route.hits if block_route else None
        if request.action != "messages":
            return page.network.since(started_at, shared=True)
    elif block_route:
        await routes.add(block_route)
        reply.message = f"Requests that match {block_route.pattern} are blocked until route clear."
    if request.request is not None:
        return [find_request(page, request.request)]
    earlier, current = await missed_requests(page), page.network.current_requests()
    if earlier is not None:
        reply.warnings.append(_MISSED_REQUESTS_WARNING)
    elif page.network.count > MAX_REQUESTS and len(current) > 1 and current[1].number > current[0].number + 1:
        reply.warnings.append(f"Only the page's latest {MAX_REQUESTS} requests are kept.")
    # An API is summed up over earlier documents too, since signing in or saving often leads to another.
    return list(page.network) if request.action == "api" else [*(earlier or ()), *current]


def _matches_filters(request: NetworkRequest, http_request: HttpRequest, viewer: RequestViewer) -> bool:
    if request.type and http_request.type.lower() not in request.type.lower().replace(" ", "").split(","):
        return False
    # Match the redacted URL, so that a filter cannot be used to guess hidden credentials.
    if request.filter and not matches_glob(
        f"*{request.filter.lower()}*", viewer.url(http_request.url).lower()
    ):
        return False
    return not request.failed or has_failed(http_request)
