"""Enforces the policy for every frontend."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary, WeakSet

import msgspec

from chrome_agent.browser.chrome import Chrome
from chrome_agent.browser.endpoints import run_id, takes_one_connection
from chrome_agent.browser.launch import LaunchOptions
from chrome_agent.browser.profile import BrowserRecord, Profile
from chrome_agent.browser.versions import OLDEST_FOR_ORIGIN_RULES
from chrome_agent.cdp.connection import CdpError
from chrome_agent.commands.base.context import CommandContext
from chrome_agent.commands.lifetime import closed_named_browser
from chrome_agent.engine.hooks.base import Hook
from chrome_agent.engine.replies import UNKNOWN_VERDICT
from chrome_agent.errors import Failure
from chrome_agent.page.interception import InterceptedRequest, InterceptionRule
from chrome_agent.page.page import Page
from chrome_agent.policy import chrome_rules, origins, policy_file, policy_sources
from chrome_agent.policy.rules import NONE, Policy, Refusal
from chrome_agent.types import Json

if TYPE_CHECKING:
    from chrome_agent.supervisor.origin_enforcer import OriginEnforcer

# `close` lifts a policy and `doctor` diagnoses one, so both must work even if the policy files are damaged.
_EXEMPT_COMMANDS = ("close", "doctor")
# Interception rules run in the order of their names, and "!" sorts first.
_INTERCEPTION_RULE_NAME = "!policy"
_LIVE_MODE_WARNING = (
    "In live mode, origin rules stop only the requests of driven tabs, while an engine is attached."
)
_REMOTE_WARNING = "On a remote browser, origin rules hold only while this engine is connected."
_ALREADY_RUNNING_WARNING = (
    "This browser was already running, so the new origin rules miss a shared worker's sockets, WebTransport "
    "and what a page has loaded ahead of time. Launching a browser with the rules stops those too."
)
_MAX_WARNINGS = 5


class PolicyHook(Hook):
    def __init__(self) -> None:
        self._policies: WeakKeyDictionary[CommandContext, Policy] = WeakKeyDictionary()
        self._rules_added_after_launch: WeakSet[CommandContext] = WeakSet()
        # For the browsers that take only one connection, whose rules are enforced over the engine's own.
        self._enforcers: dict[str, tuple[Chrome, OriginEnforcer]] = {}

    async def before_command(self, context: CommandContext) -> None:
        if context.command.name in _EXEMPT_COMMANDS:
            return
        policy = self._policy(context)
        profile = Profile(context.settings.browser) if policy else None
        if profile and policy != (stored := policy_file.load(profile)) and (record := profile.load()):
            # New rules are stored at once, even if they refuse the command that brought them.
            await policy_file.tighten(profile, policy)
            if not (record.retired or _same_origins(policy, stored)):
                self._rules_added_after_launch.add(context)
            with suppress(Failure):
                await _ensure_origin_enforcer(profile, record, policy)
        self._check_command(context, policy)

    async def before_connect(self, context: CommandContext, options: LaunchOptions) -> LaunchOptions:
        policy = self._policy(context)
        if not policy.limits_origins:
            return options
        last = Profile(context.settings.browser).load()
        proxy = options.proxy_server or (last and last.proxy_server)
        proxies = chrome_rules.configured_proxies(proxy or None, options.env)
        return msgspec.structs.replace(
            options, own_args=(*options.own_args, *chrome_rules.launch_flags(policy, proxies))
        )

    async def after_connect(self, context: CommandContext, *, fresh: bool) -> None:
        chrome, policy = context.pages.chrome, self._policy(context)
        if not chrome.record.launched:
            policy &= _policy_of_endpoint(chrome.record.endpoint)
        if policy:
            if not (chrome.record.launched or _same_origins(policy, policy_file.load(chrome.profile))):
                self._rules_added_after_launch.add(context)
            self._policies[context] = policy = await policy_file.tighten(chrome.profile, policy)
            if policy.limits_origins and not _can_stop_sockets(chrome, policy):
                raise _unenforceable(
                    policy, f"{chrome.version.product}, which cannot stop a WebSocket"
                ).failure(
                    f"Origin rules need {OLDEST_FOR_ORIGIN_RULES} or later, or a launch with the rules and no proxy."
                )
            if policy.limits_origins and takes_one_connection(chrome.record.endpoint):
                await self._enforce_in_engine(chrome, policy)
            await _ensure_origin_enforcer(chrome.profile, chrome.record, policy)
            self._check_command(context, policy)

    async def _enforce_in_engine(self, chrome: Chrome, policy: Policy) -> None:
        from chrome_agent.supervisor.origin_enforcer import OriginEnforcer

        owner, enforcer = self._enforcers.get(chrome.profile.name, (None, None))
        with suppress(CdpError):
            if enforcer is None or owner is not chrome:
                # A second browser session, since the root's only auto-attach is used for tabs.
                attached = await chrome.root.send("Target.attachToBrowserTarget")
                enforcer = OriginEnforcer(chrome.connection.session(attached["sessionId"]), policy)
                await enforcer.start()
                self._enforcers[chrome.profile.name] = (chrome, enforcer)
            await enforcer.update_policy(policy)
            if not enforcer.unenforceable:
                return
        raise _unenforceable(policy, "this browser, whose requests could not be watched").failure(
            "Its provider does not allow that. Use a browser that chrome-agent launches."
        )

    async def before_page_handler(self, context: CommandContext) -> None:
        policy, page = self._client_policy(context), context.page
        if not policy:
            return
        urls = (context.request.url_to_open() or "", page.frames.main.url)
        if policy.limits_origins and context.pages.chrome.record.live:
            await page.interception.set(_INTERCEPTION_RULE_NAME, _blocking_rule(policy, "*"))
            page.session.send(
                "Network.emulateNetworkConditionsByRule", **chrome_rules.network_conditions(policy)
            )
        elif any(origins.split_scheme(url)[0] == "file" for url in urls):
            # Only a file: page can load other file: URLs, so other pages need no interception.
            await page.interception.set(_INTERCEPTION_RULE_NAME, _blocking_rule(policy, "file:*"))
        if not context.request.leaves_page() and (refusal := _refusal_for_loaded_frames(page, policy)):
            raise refusal.failure("The page shows it, or holds it in a frame. Run goto to leave it.")

    def check_path(self, context: CommandContext, path: Path) -> None:
        if refusal := self._client_policy(context).refuses_path(path):
            raise refusal.failure()

    def check_page(self, context: CommandContext, page: Page) -> None:
        # Reload the stored policy, since rules may have been added after the command began.
        if refusal := _refusal_for_loaded_frames(
            page, self._client_policy(context) & policy_file.load(page.chrome.profile)
        ):
            raise refusal.failure()

    async def amend_reply(self, context: CommandContext, reply: Json) -> None:
        if closed_named_browser(context, reply):
            policy_file.delete(Profile(context.settings.browser))
        elif context.has_page and "rule" not in reply and (policy := self._client_policy(context)):
            _apply_policy_to_reply(context, policy, reply)
        if context in self._rules_added_after_launch:
            live = context.has_browser and context.pages.chrome.record.live
            reply.setdefault("warnings", []).append(_LIVE_MODE_WARNING if live else _ALREADY_RUNNING_WARNING)
            if context.has_browser and takes_one_connection(context.pages.chrome.record.endpoint):
                reply["warnings"].append(_REMOTE_WARNING)

    def _policy(self, context: CommandContext) -> Policy:
        if context not in self._policies:
            self._policies[context] = policy_sources.effective_policy(context.settings, context.client.cwd)
        return self._policies[context]

    def _client_policy(self, context: CommandContext) -> Policy:
        policy = self._policy(context)
        client_limits = context.client.state(policy_sources.ClientLimits).policy
        if client_limits and not (
            context.settings.files_root or policy_sources.from_config().files_root is not None
        ):
            return policy & client_limits
        return policy

    def _check_command(self, context: CommandContext, policy: Policy) -> None:
        command = context.command
        if command.exposes_cdp and policy:
            raise Refusal(policy.first_rule, "cdp, as every rule does").failure()
        if command.exposes_cdp and not context.client.state(policy_sources.ClientLimits).cdp:
            raise Failure(
                "denied",
                "An MCP client has no cdp by default.",
                "The user can start the server with --tools cdp.",
                rule="tools",
            )
        if policy.read_only and command.acts and not command.allowed_when_read_only:
            raise Refusal("read-only", f"{command.name}, which would change the page").failure()
        if policy.script_rule and command.runs_script:
            raise Refusal(policy.script_rule, f"this {command.name}, which can run your script").failure()
        client_policy = self._client_policy(context)
        if (
            client_policy
            and (url := context.request.url_to_open())
            and (refusal := client_policy.refuses_page(url))
        ):
            raise refusal.failure()


def _can_stop_sockets(chrome: Chrome, policy: Policy) -> bool:
    if not chrome.version.is_older_than(OLDEST_FOR_ORIGIN_RULES):
        return True
    from chrome_agent.browser import processes

    record = chrome.record
    process = processes.browser_process(chrome.profile.user_data, record.pid) if record.launched else None
    return process is not None and chrome_rules.resolver_is_exact(policy, f"{' '.join(process.cmdline())} ")


def _unenforceable(policy: Policy, what: str) -> Refusal:
    return Refusal("deny-origin" if policy.allow_origin is None else "allow-origin", what)


def _same_origins(one: Policy, other: Policy) -> bool:
    return (one.allow_origin, one.deny_origin) == (other.allow_origin, other.deny_origin)


async def _ensure_origin_enforcer(profile: Profile, record: BrowserRecord, policy: Policy) -> None:
    # The origin enforcer needs a browser-level connection, and in live mode the extension relays only tabs.
    if policy.limits_origins and not (record.live or takes_one_connection(record.endpoint)):
        from chrome_agent.supervisor import enforcer_process

        await enforcer_process.ensure_enforcing(profile, record.endpoint)


def _policy_of_endpoint(endpoint: str) -> Policy:
    """The combined policy of every name for this browser, so that attaching under a new name escapes no rule."""
    policy = NONE
    for profile in map(Profile, Profile.names()):
        record = profile.load() if policy_file.path(profile).exists() else None
        if record and run_id(record.endpoint) == run_id(endpoint):
            policy &= policy_file.load(profile)
    return policy


def _blocking_rule(policy: Policy, pattern: str) -> InterceptionRule:
    async def block_if_refused(request: InterceptedRequest) -> None:
        if policy.refuses_request(request.url):
            request.answer("Fetch.failRequest", errorReason="BlockedByClient")

    return InterceptionRule([{"urlPattern": pattern}], block_if_refused)


def _refusal_for_loaded_frames(page: Page, policy: Policy) -> Refusal | None:
    """Check the frames' URLs, since content that was cached or loaded before a rule was given is not intercepted."""
    for frame in page.frames:
        refusal_for = policy.refuses_request if frame.parent else policy.refuses_page
        if not frame.unreachable and (refusal := refusal_for(frame.url)):
            return refusal
    return None


def _apply_policy_to_reply(context: CommandContext, policy: Policy, reply: Json) -> None:
    """Warn of requests blocked during the command, and replace the reply with a refusal if the page is forbidden."""
    page = context.page
    main = page.frames.main
    unanswered = [each for each in page.network.since(context.started_at) if each.status is None]
    failed_navigations = [main.url] if main.unreachable and main.committed_at >= context.started_at else []
    if reply.get("code") == "navigation_failed":
        failed_navigations += [
            each.url for each in unanswered if each.id == each.loader and each.frame == main.id
        ]
    if refusal := next(
        filter(None, map(policy.refuses_request, failed_navigations)), None
    ) or _refusal_for_loaded_frames(page, policy):
        failure = refusal.failure("The page was led there. Run back or goto to leave it.")
        reply.clear()
        reply |= failure.reply()
        if context.page_context.input_sent:
            reply["error"] += " The input may have reached the page."
            reply |= UNKNOWN_VERDICT
        return
    urls = [each.url for each in unanswered] + [popup.get("url", "") for popup in reply.get("opened", ())]
    for each in list(dict.fromkeys(filter(None, map(policy.refuses_request, urls))))[:_MAX_WARNINGS]:
        reply.setdefault("warnings", []).append(f"A request was stopped: {each}.")
