"""CPU time and peak memory of `analyze`, at 2 and 20 MB and past its limits.

Run `scripts/tool python -m scripts.benchmarks.analysis [WORD...]`. The words choose rows.
"""

import gzip
import json
import pickle
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path

from chrome_agent.analysis.grpc import build_frames
from chrome_agent.analysis.jobs import AnalysisFindings, AnalysisJob
from chrome_agent.types import Json

ROOT = Path(__file__).parents[2]
# A process starts with its parent's peak memory as its own, so the worker gets a small parent.
_LAUNCHER = """
import resource, subprocess, sys
subprocess.run([sys.executable, "-m", "chrome_agent.analysis.worker"], check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss, file=sys.stderr)
"""


@cache
def _minified_module() -> bytes:
    """About 0.2 MB of real code: two of ESLint's dependencies, bundled."""
    command = ["npx", "esbuild", "--bundle", "--minify", "--log-level=error"]
    entry = b"globalThis.libraries = [require('espree'), require('esquery')]"
    return subprocess.run(command, input=entry, cwd=ROOT, check=True, capture_output=True).stdout


def _repeat(piece: bytes, size: int) -> bytes:
    return piece * round(size / len(piece))


def _script(size: int) -> bytes:
    return _repeat(_minified_module(), size)


def _message(size: int) -> bytes:
    return _repeat(b"\x0a\x14\x08\x96\x01\x12\x0fa line of order", size)


def _har(size: int) -> bytes:
    body = json.dumps([{"id": each, "name": "tea", "tags": ["a"]} for each in range(20)])
    entry = {
        "request": {"method": "GET", "url": "https://shop.example/items/1?page=2"},
        "response": {"status": 200, "content": {"mimeType": "application/json", "text": body}},
    }
    return json.dumps({"log": {"entries": [entry] * (size // len(json.dumps(entry)))}}).encode()


ROWS: dict[str, tuple[str, Json, Callable[[int], bytes]]] = {
    "js": ("js", {}, _script),
    "js --signs": ("js", {"signs": True}, _script),
    "js --pattern": ("js", {"pattern": "$A.push($B)"}, _script),
    "js --rewrite": ("js", {"rewrite": True}, _script),
    "bytes": ("bytes", {}, random.Random(0).randbytes),
    "protobuf": ("protobuf", {}, _message),
    "grpc": ("grpc", {}, lambda size: _repeat(build_frames([_message(1000)]), size)),
    "api": ("api", {}, _har),
}
REFUSALS: dict[str, tuple[str, Json, Callable[[], bytes]]] = {
    "refusing 1 GB in gzip": ("bytes", {"decode": "gzip"}, lambda: gzip.compress(bytes(10**7)) * 100),
    "refusing a deep script": ("js", {}, lambda: _script(20 * 10**6) + b"[" * 20_000),
    "refusing deep JSON": ("body", {"content_type": "json"}, lambda: b"[" * 20 * 10**6),
}


def measure(kind: str, options: Json, data: bytes, *, refused: bool = False) -> str:
    """The figures of the worker process, from its start to its end."""
    with tempfile.TemporaryFile() as job, tempfile.TemporaryFile() as output:
        pickle.dump(AnalysisJob(kind=kind, inputs=[data], options=options), job)
        job.seek(0)
        done = subprocess.run(
            [sys.executable, "-c", _LAUNCHER], stdin=job, stdout=output, stderr=subprocess.PIPE, check=True
        )
        output.seek(0)
        outcome = pickle.load(output)
    assert outcome["code"] == "too_large" if refused else isinstance(outcome, AnalysisFindings), outcome
    seconds, kilobytes = map(float, done.stderr.split())
    return f"{seconds:.1f} s" + f", {kilobytes / 1024:.0f} MB" * (not refused)


def main(words: list[str]) -> None:
    for name, (kind, options, make) in ROWS.items():
        if not words or name.split()[-1].lstrip("-") in words:
            figures = [measure(kind, options, make(size * 10**6)) for size in (2, 20)]
            print(f"| `{name}` | {' | '.join(figures)} |", flush=True)
    for name, (kind, options, build) in REFUSALS.items():
        if not words or "refusing" in words:
            print(f"{name}: {measure(kind, options, build(), refused=True)}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
