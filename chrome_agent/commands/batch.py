"""batch."""

from typing import Annotated, Any

from msgspec import Meta

from chrome_agent.cdp.connection import Json
from chrome_agent.commands import jsontext
from chrome_agent.commands.context import Context
from chrome_agent.commands.declare import Cli, Request, Shell, command
from chrome_agent.errors import Code, Failure
from chrome_agent.verdict.evidence import Part

LIMIT = 10_000
_FORM = 'Give one JSON array, such as [{"cmd":"goto","url":"example.com"},{"cmd":"inspect"}]; pipe takes JSON lines.'


class Batch(Request, frozen=True, kw_only=True):
    """Run several commands in turn.

    The batch's own page, timeout and other overrides are the defaults of each. On the command line the
    JSON array comes from a file or stdin.
    """

    commands: Annotated[list[Any], Meta(description="The requests.")]
    stop_on_error: Annotated[bool, Meta(description="Stop at the first reply that is not ok.")] = False

    def check(self) -> None:
        if _size(self.commands) > LIMIT:
            raise Failure("too_large", f"A batch takes at most {LIMIT:,} commands.", "Split it, or use pipe.")


class Results(Part):
    ok: bool
    results: list[Json]
    # An index into `results`.
    stopped_at: int | None = None
    skipped: int | None = None
    # Of the first that failed.
    code: Code | None = None
    error: str | None = None
    hint: str | None = None


class _BatchFlags(Part):
    file: Annotated[str, Meta(description="The file with the JSON array; by default stdin.")] = "-"


async def _read_commands(values: Json, shell: Shell) -> Json:
    name = values.pop("file", "-")
    if "commands" not in values:
        values["commands"] = jsontext.parse((await shell.read(name)).encode(), "The batch", _FORM)
    if not isinstance(values["commands"], list):
        raise Failure("bad_request", "The batch is not a JSON array.", _FORM)
    return values


def _exit_code(reply: Json) -> int:
    return int("stopped_at" in reply or "results" not in reply)


@command(
    "batch",
    Cli(
        "batch steps.json --stop-on-error",
        ("file",),
        flags=_BatchFlags,
        adapt=_read_commands,
        exit_code=_exit_code,
    ),
    group="Automate",
    needs="nothing",
    # Each was redacted by its own rules.
    unredacted=("results",),
)
async def batch(request: Batch, context: Context) -> Results:
    reply = Results(ok=True, results=[])
    for at, step in enumerate(request.commands):
        result = await context.run(step)
        reply.results.append(result)
        if not result["ok"] and reply.ok:
            reply.ok, reply.code, reply.hint = False, result.get("code"), result.get("hint")
            reply.error = f"Command {at} failed: {result.get('error')}"
            if request.stop_on_error:
                reply.stopped_at, reply.skipped = at, len(request.commands) - at - 1
                break
    return reply


def _size(commands: list[Any]) -> int:
    inner = [each.get("commands") for each in commands if isinstance(each, dict)]
    return len(commands) + sum(_size(each) for each in inner if isinstance(each, list))
