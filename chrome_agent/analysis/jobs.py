"""What `analyze` is asked to do and what it found, as they pass to the worker process and back."""

from dataclasses import dataclass, field

from chrome_agent.analysis.api_calls import ApiCall
from chrome_agent.analysis.redaction import TrafficRedactor
from chrome_agent.types import Json


@dataclass(frozen=True, kw_only=True)
class AnalysisJob:
    kind: str
    inputs: list[bytes]
    # The request's keys, for the options of this kind.
    options: Json = field(default_factory=dict)
    descriptor: bytes | None = None
    # The most entries of a list to return.
    limit: int = 50
    # Whether the whole product is wanted too, to be written to a file.
    whole: bool = False
    # A page's calls, for the kind `calls`.
    calls: list[ApiCall] = field(default_factory=list)
    # Set when the input comes from a page.
    redactor: TrafficRedactor | None = None


@dataclass(frozen=True)
class AnalysisFindings:
    result: Json
    # What `out` writes, where that is not the result itself: code, bytes, a .proto, a diagram or OpenAPI.
    product: bytes | None = None
    warnings: list[str] = field(default_factory=list)
    # The full length of each list or text that was cut, by its path in the result.
    truncated: dict[str, int] = field(default_factory=dict)
