"""The `doctor` command, which checks this machine's set-up."""

from chrome_agent.browser import health
from chrome_agent.browser.launch import LaunchOptions
from chrome_agent.commands.base.context import CommandContext
from chrome_agent.commands.base.declaration import CliSpec, CommandRequest, command
from chrome_agent.types import Json, ReplyModel


class DoctorRequest(CommandRequest, frozen=True, kw_only=True):
    """Check this machine's set-up, and give a remedy for each problem.

    It starts the browser once, on a profile that it then deletes. The exit code is 1 if a check fails.
    """


class DoctorReply(ReplyModel):
    # No check failed.
    healthy: bool
    checks: list[health.HealthCheck]


def _show(reply: Json, _: Json) -> str:
    lines = []
    for check in reply["checks"]:
        lines.append(f"{check['status']:<5}{check['name']}: {check['detail']}".replace("\n", "\n     "))
        lines += [f"     -> {check['remedy']}"] if "remedy" in check else []
    return "\n".join(lines)


def _exit_code(reply: Json) -> int:
    return int(not reply.get("healthy"))


@command("doctor", CliSpec("doctor", show=_show, exit_code=_exit_code), group="Browser", needs="nothing")
async def doctor(request: DoctorRequest, context: CommandContext) -> DoctorReply:
    settings = context.settings
    options = LaunchOptions(
        headed=settings.headed,
        private=settings.private,
        chrome_args=settings.chrome_arg,
        ephemeral=True,
        env=context.client.env,
    )
    checks = await health.run_checks(options)
    return DoctorReply(healthy=all(check.status != "fail" for check in checks), checks=checks)
