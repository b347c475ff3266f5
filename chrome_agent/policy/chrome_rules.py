"""Translating origin rules into Chrome's flags and network conditions, for traffic that cannot be intercepted."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress

from chrome_agent.errors import Failure
from chrome_agent.policy.origins import DEFAULT_PORTS, OriginPattern, parse
from chrome_agent.policy.rules import Policy
from chrome_agent.types import Json

_UNRESOLVABLE = "^NOTFOUND"
_SCHEMES = {"http": ("http", "ws"), "https": ("https", "wss")}


def configured_proxies(flag: str | None, env: Mapping[str, str]) -> list[OriginPattern]:
    """The proxies that the browser may be using, which it must still be able to reach."""
    from urllib.request import getproxies

    configured = [
        value for key, value in env.items() if key.lower() in ("http_proxy", "https_proxy", "all_proxy")
    ]
    configured += [value for key, value in getproxies().items() if key != "no"]
    found = []
    for address in re.split("[;,]", flag) if flag else configured:
        with suppress(Failure):
            found.append(parse(re.split("=|://|@", address)[-1]))
    return found


def launch_flags(policy: Policy, proxies: list[OriginPattern]) -> tuple[str, ...]:
    """Flags that keep a refused host from resolving, even with no process of ours running.

    A resolver knows no schemes, so this may let more through than the policy does, never less.
    """
    rules = [
        f"EXCLUDE {proxy.host.strip('[]')}" if proxy.host[0] == "[" else _allow_rule(proxy)
        for proxy in proxies
    ]
    for each in policy.denied():
        if each.scheme is None or each.port:
            rules += [
                f"MAP {_address(each._replace(host=host))} {_UNRESOLVABLE}"
                for host in _host_variants(each.host)
            ]
    if policy.allow_origin is not None:
        for each in policy.allowed():
            plain = each.host[0] not in "*["
            rules.append(_allow_rule(each) if plain else f"EXCLUDE {each.host.strip('[]')}")
        rules.append(f"MAP * {_UNRESOLVABLE}")
    # Prerendering is disabled because DevTools does not see its requests.
    return (f"--host-resolver-rules={', '.join(rules)}", "--disable-features=Prerender2")


def network_conditions(policy: Policy) -> Json:
    """For Network.emulateNetworkConditionsByRule, the only call that stops a WebSocket. The first match wins."""
    rules = [(pattern, True) for each in policy.denied() for pattern in _url_patterns(each)]
    if policy.allow_origin is not None:
        rules += [(pattern, False) for each in policy.allowed() for pattern in _url_patterns(each)]
        rules.append(("", True))
    unthrottled = {"latency": 0, "downloadThroughput": -1, "uploadThroughput": -1}
    conditions = [{"urlPattern": pattern, "offline": offline, **unthrottled} for pattern, offline in rules]
    return {"matchedNetworkConditions": conditions}


def resolver_is_exact(policy: Policy, command_line: str) -> bool:
    """Whether a browser's launch flags stop all that the policy refuses. A proxy would do the resolving itself."""
    patterns = [*policy.denied(), *(policy.allowed() if policy.allow_origin is not None else ())]
    has_flag = f" {launch_flags(policy, [])[0]} " in command_line
    return has_flag and all(each.scheme is None or each.port for each in patterns)


def _allow_rule(pattern: OriginPattern) -> str:
    return f"MAP {_address(pattern)} {_address(pattern)}"


def _address(pattern: OriginPattern) -> str:
    return f"{pattern.host}:{pattern.port}" if pattern.port else pattern.host.strip("[]")


def _host_variants(host: str) -> list[str]:
    return [host] if host[-1] in "*]" or host.replace(".", "").isdigit() else [host, f"{host}."]


def _url_patterns(pattern: OriginPattern) -> Iterator[str]:
    for http_scheme in [pattern.scheme] if pattern.scheme else _SCHEMES:
        port = "" if pattern.port == DEFAULT_PORTS[http_scheme] else f":{pattern.port or '*'}"
        for scheme in _SCHEMES[http_scheme]:
            for host in _host_variants(pattern.host.replace(":", "\\:")):
                yield f"{scheme}://{host}{port}/*"
