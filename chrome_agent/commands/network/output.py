"""Formatting of the `network` command's replies for the terminal."""

import orjson

from chrome_agent.snapshot.node import quote
from chrome_agent.types import Json


def _format_entry(entry: Json) -> str:
    outcome = entry["status"] or ("pending" if "pending" in entry else "")
    duration = "" if entry["durationMs"] is None else f"{entry['size']}B {entry['durationMs']}ms"
    number = f"#{entry['number']}" if "number" in entry else ""
    words = (
        number,
        entry.get("method"),
        outcome,
        entry.get("error"),
        entry["url"],
        entry["resourceType"],
        "worker" in entry and f"by {entry['worker']}",
        "fromServiceWorker" in entry and "from service_worker",
        duration,
        "state" in entry
        and f"{entry['state']}, {entry['framesSent']} frames sent, {entry['framesReceived']} received",
    )
    lines = [" ".join(map(str, filter(None, words)))]
    for mark, key in ((">", "requestHeaders"), ("<", "responseHeaders")):
        lines += [f"  {mark} {name}: {value}" for name, value in entry.get(key, {}).items()]
    lines += [
        f"  {key}: {quote(entry[key])}" for key in ("requestBody", "body", "bodyOmitted") if key in entry
    ]
    lines[-1] += " … cut" * ("bodyTruncated" in entry)
    lines += [
        f"  {key}: {_format_decoded(entry[key])}" for key in ("requestDecoded", "decoded") if key in entry
    ]
    return "\n".join(lines)


def _format_decoded(decoded: Json) -> str:
    if "problem" in decoded:
        return str(decoded["problem"])
    data = orjson.dumps(decoded["data"]).decode()
    return f"{decoded['format']}{'?' * ('guessed' in decoded)} {data}{' … cut' * ('truncated' in decoded)}"


def _format_message(message: Json) -> str:
    words = (
        f"#{message['request']}.{message['nth']}",
        ">" if message["direction"] == "sent" else "<",
        "atMs" in message and f"+{message['atMs']}ms",
        message.get("event", "message") != "message" and f"event={quote(message['event'])}",
        "text" in message and quote(message["text"]) + " … cut" * ("truncated" in message),
        "binary" in message and f"{message['size']}B" + " binary" * ("decoded" not in message),
        "decoded" in message and _format_decoded(message["decoded"]),
    )
    return " ".join(map(str, filter(None, words)))


def format_reply(reply: Json, _: Json) -> str:
    lines = [reply.get("message", "")]
    if "operations" in reply:
        from chrome_agent.analysis.result_text import operation_lines

        lines += list(operation_lines(reply["operations"])) or ["No API calls."]
        lines.append(
            "… Cut short. Raise --limit, or write all of it with --out."
            * ("truncated" in reply and "path" not in reply)
        )
        lines.append(f"Wrote {reply['path']}" if "path" in reply else "")
    elif "stream_messages" in reply:
        lines += map(_format_entry, reply["requests"])
        lines += list(map(_format_message, reply["stream_messages"])) or ["No messages."]
        lines.append(f"… the latest of {reply['count']}" if "truncated" in reply else "")
        lines.append(
            f"{reply['dropped_messages']} others were dropped." if "dropped_messages" in reply else ""
        )
    elif "path" in reply:
        lines.append(f"{reply['path']} ({reply['count']} requests, {reply['bytes']} bytes)")
    elif stats := reply.get("stats"):
        lines.append(
            f"{stats['count']} requests, {stats['size']}B, {stats['failed']} failed, {stats['pending']} pending"
        )
        for key in ("by_type", "by_host"):
            lines.append(
                ", ".join(f"{name} {each['count']} ({each['size']}B)" for name, each in stats[key].items())
            )
        lines += [
            f"{key}: {_format_entry(entry)}" for key in ("slowest", "largest") for entry in stats[key][:3]
        ]
    else:
        lines += [_format_entry(entry) for entry in reply["requests"]] or ["No requests."]
        lines.append(f"… the latest of {reply['count']}" if "truncated" in reply else "")
    return "\n".join(filter(None, lines))
