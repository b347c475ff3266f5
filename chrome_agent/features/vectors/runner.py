"""Runs functions on vectors, and compares what two of them give."""

import json
from collections.abc import Sequence
from typing import Any

from chrome_agent.cdp import codec
from chrome_agent.cdp.connection import CdpError, Session
from chrome_agent.errors import Failure
from chrome_agent.features.vectors.sandbox import SandboxPage, sandbox_page
from chrome_agent.types import Json

_IS_FOUND = "try { typeof __vectors.find() === 'function' } catch { false }"
_MAX_ERROR_CHARS = 300


async def run_vectors(
    root: Session, functions: Sequence[Json], vectors: Sequence[Any], seconds: float
) -> tuple[Json, list[str]]:
    """The result and its warnings. `functions` has one or two results of `runnable_programs`."""
    argument_lists = [each if isinstance(each, list) else [each] for each in vectors]
    runs = [FunctionRun(each, seconds) for each in functions]
    for run in runs:
        await run.call_all(root, argument_lists)
    result: Json = {"functions": [run.description for run in runs]}
    rows = [{"arguments": arguments} for arguments in argument_lists]
    if len(runs) == 1:
        rows = [row | outcome for row, outcome in zip(rows, runs[0].outcomes, strict=True)]
    else:
        compared = [_compare(*pair) for pair in zip(runs[0].outcomes, runs[1].outcomes, strict=True)]
        verdicts = [each["outcomes"] for each in compared]
        result |= {word: verdicts.count(word) for word in ("same", "different", "unknown")}
        # Differences come first, so that cutting the list does not hide them.
        rows = sorted(
            (row | each for row, each in zip(rows, compared, strict=True)),
            key=lambda row: row["outcomes"] == "same",
        )
    return result | {"vectors": rows}, list(dict.fromkeys(each for run in runs for each in run.warnings))


def _compare(first: Json, second: Json) -> Json:
    # As text, since Python takes true and 1 for equal.
    one, other = (json.dumps(each, sort_keys=True) for each in (first, second))
    if "stopped" in first or "stopped" in second or (one == other and '{"opaque": ' in one):
        return {"outcomes": "unknown", "first": first, "second": second}
    return (
        {"outcomes": "same"} | first
        if one == other
        else {"outcomes": "different", "first": first, "second": second}
    )


class FunctionRun:
    def __init__(self, function: Json, seconds: float) -> None:
        self.description: Json = dict(function["function"])
        self.outcomes: list[Json] = []
        self.warnings: list[str] = []
        self._programs: dict[str, str] = function["programs"]
        self._seconds = seconds

    async def call_all(self, root: Session, argument_lists: Sequence[list[Any]]) -> None:
        """A call that is stopped takes its page with it, so the next gets a new one."""
        name, mode = self.description["name"], "whole" if "whole" in self._programs else "alone"
        while len(self.outcomes) < len(argument_lists):
            async with sandbox_page(root) as page:
                problem = await self._load(page, mode)
                if problem is None:
                    await self._call_until_stopped(page, argument_lists[len(self.outcomes) :])
                elif mode == "whole":
                    mode = "alone"
                    self.warnings.append(f"The whole script did not give {name}: {problem}.")
                else:
                    raise Failure(
                        "page_error",
                        " ".join([*self.warnings, f"{name} could not be run alone: {problem}."]),
                        "Write it out with --function and --out, add what it lacks, and run that file.",
                    )
        self.description["ran"] = mode
        if mode == "alone":
            self.warnings.append(
                f"{name} ran with only the declarations that it uses. What other code sets up for it is missing."
            )

    async def _load(self, page: SandboxPage, mode: str) -> str | None:
        """Why the function cannot be called, if it cannot."""
        try:
            answer = await page.evaluate(self._programs[mode], self._seconds, wait=False)
            found = (await page.evaluate(_IS_FOUND, self._seconds))["result"].get("value")
        except TimeoutError:
            return f"it ran for over {self._seconds:g} s"
        except CdpError as error:
            return error.message
        thrown = _thrown(answer)
        if found and thrown:
            self.warnings.append(f"The script threw as it loaded, so the rest of it did not run: {thrown}")
        return None if found else thrown or "the code that defines it did not run"

    async def _call_until_stopped(self, page: SandboxPage, argument_lists: Sequence[list[Any]]) -> None:
        for arguments in argument_lists:
            try:
                answer = await page.evaluate(
                    f"__vectors.call({json.dumps(json.dumps(arguments))})", self._seconds
                )
            except (TimeoutError, CdpError) as error:
                why = error.message if isinstance(error, CdpError) else f"no result in {self._seconds:g} s"
                self.outcomes.append({"stopped": why})
                return
            thrown = _thrown(answer)
            self.outcomes.append(
                {"stopped": f"its result could not be read: {thrown}"}
                if thrown
                else codec.loads(answer["result"]["value"].encode())
            )


def _thrown(answer: Json) -> str | None:
    if "exceptionDetails" not in answer:
        return None
    value = answer["exceptionDetails"].get("exception", {})
    text = value.get("description") or str(value.get("value", answer["exceptionDetails"]["text"]))
    return str(text).partition("\n")[0][:_MAX_ERROR_CHARS]
