"""Runs a job in a process of its own.

A large bundle takes seconds and a gigabyte. In the engine it would stall every page, keep the memory, and could be
neither timed out nor cancelled.
"""

import asyncio
import gc
import os
import pickle
import sys
from contextlib import suppress

from chrome_agent.analysis.jobs import AnalysisFindings, AnalysisJob
from chrome_agent.analysis.limits import MAX_SCRIPT_DEPTH, too_deep
from chrome_agent.errors import Failure


async def run_in_worker(job: AnalysisJob, timeout_s: float) -> AnalysisFindings:
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-P", "-m", __name__, stdin=pipe, stdout=pipe, stderr=pipe
    )
    try:
        async with asyncio.timeout(timeout_s):
            output, errors = await process.communicate(pickle.dumps(job))
    except TimeoutError:
        raise Failure(
            "timeout", f"The analysis took more than {timeout_s:g} s.", "Give a longer --timeout."
        ) from None
    finally:
        if process.returncode is None:
            with suppress(ProcessLookupError):
                process.kill()
            await process.wait()
    if process.returncode:
        last_lines = " ".join(errors.decode(errors="replace").splitlines()[-3:])[-400:]
        raise Failure(
            "internal",
            f"The analysis ended with status {process.returncode}. {last_lines}".strip(),
            "If the machine ran out of memory, analyze a part of the input. Otherwise please report this.",
        )
    outcome = pickle.loads(output)
    if isinstance(outcome, AnalysisFindings):
        return outcome
    del outcome["ok"]
    raise Failure(**outcome)


def main() -> None:
    from chrome_agent.analysis.analyzers import analyze

    # Millions of objects stay alive until the end, and the collector would scan them again and again.
    gc.set_threshold(200_000, 50, 100)
    job = pickle.load(sys.stdin.buffer)
    if job.kind == "js":
        sys.setrecursionlimit(2 * MAX_SCRIPT_DEPTH + 1000)
    outcome: object
    try:
        outcome = analyze(job)
    except Failure as failure:
        outcome = failure.reply()
    except RecursionError:
        outcome = too_deep("The input", MAX_SCRIPT_DEPTH).reply()
    pickle.dump(outcome, sys.stdout.buffer)
    sys.stdout.buffer.flush()
    # The system frees the memory at once, where the interpreter's shutdown would do it object by object.
    os._exit(0)


if __name__ == "__main__":
    main()
