"""Sending `logging` records to the log file and to a caller's stream, with secrets taken out."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO
from weakref import WeakSet

from chrome_agent.secrets.credentials import redact_urls
from chrome_agent.secrets.redaction import Secrets
from chrome_agent.store.log_file import LogFileHandler, RedactingFormatter

_PACKAGE = logging.getLogger("chrome_agent")
_TRAFFIC = logging.getLogger("chrome_agent.cdp.traffic")
# CDP traffic is logged only on request, even where an application has set its root logger to DEBUG.
_TRAFFIC.setLevel(logging.INFO)
_secrets: WeakSet[Secrets] = WeakSet()
# For each stream, its handler and how many commands that are running want it.
_streams: dict[TextIO, tuple[logging.Handler, int]] = {}


def _redact(text: str) -> str:
    for each in _secrets:
        text = each.scrub(text)
    return redact_urls(text)


_FILE_HANDLER = LogFileHandler(_redact)


def log_to_file(secrets: Secrets | None = None, *, all_loggers: bool = False) -> None:
    """Write warnings and errors to the log file, without `secrets`. `all_loggers` is for a process of our own."""
    if secrets is not None:
        _secrets.add(secrets)
    if all_loggers:
        _PACKAGE.removeHandler(_FILE_HANDLER)
        logging.root.addHandler(_FILE_HANDLER)
    elif _FILE_HANDLER not in logging.root.handlers:
        _PACKAGE.addHandler(_FILE_HANDLER)


@contextmanager
def debug_to(stream: TextIO, *, traffic: bool) -> Iterator[None]:
    """Write every record to `stream` while a command runs. Commands that run side by side share the log."""
    handler, users = _streams.get(stream) or (logging.StreamHandler(stream), 0)
    if not users:
        handler.setFormatter(RedactingFormatter("%(asctime)s.%(msecs)03d %(message)s", _redact))
        handler.addFilter(lambda record: traffic or record.name != _TRAFFIC.name)
        _PACKAGE.addHandler(handler)
    _streams[stream] = (handler, users + 1)
    _PACKAGE.setLevel(logging.DEBUG)
    if traffic:
        _TRAFFIC.setLevel(logging.DEBUG)
    try:
        yield
    finally:
        _streams[stream] = (handler, _streams[stream][1] - 1)
        if not _streams[stream][1]:
            _PACKAGE.removeHandler(_streams.pop(stream)[0])
        if not _streams:
            _PACKAGE.setLevel(logging.NOTSET)
            _TRAFFIC.setLevel(logging.INFO)
