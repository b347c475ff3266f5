"""From a page's settings to the calls that put them in force, or lift them."""

import asyncio

from chrome_agent.cdp.connection import Session
from chrome_agent.features.surroundings.settings import Surroundings, network_conditions
from chrome_agent.types import Json

Calls = list["asyncio.Future[Json]"]

_POSITION_ACCURACY_M = 10


def send_overrides(session: Session, new: Surroundings, old: Surroundings, base_agent: Json | None) -> Calls:
    """Send what `new` sets, and lift what only `old` set. `base_agent` is the user agent override of --stealth."""
    calls, send = [], session.send

    def concerns(*names: str) -> bool:
        return any(getattr(each, name) is not None for each in (new, old) for name in names)

    if old.timezone and new.timezone not in (None, old.timezone):
        # Chrome checks a name only when no override is in force.
        send("Emulation.setTimezoneOverride", timezoneId="")
    if concerns("timezone"):
        calls.append(send("Emulation.setTimezoneOverride", timezoneId=new.timezone or ""))
    if concerns("locale"):
        calls.append(send("Emulation.setLocaleOverride", locale=new.locale))
    if concerns("locale", "user_agent"):
        agent = {"userAgent": new.user_agent} if new.user_agent else base_agent or {"userAgent": ""}
        calls.append(send("Emulation.setUserAgentOverride", acceptLanguage=new.locale, **agent))
    if concerns("color_scheme", "reduced_motion"):
        motion = {True: "reduce", False: "no-preference", None: ""}[new.reduced_motion]
        features = {"prefers-color-scheme": new.color_scheme or "", "prefers-reduced-motion": motion}
        listed = [{"name": name, "value": value} for name, value in features.items()]
        calls.append(send("Emulation.setEmulatedMedia", features=listed))
    if concerns("network"):
        calls.append(send_network(session, new))
    if concerns("cpu"):
        calls.append(send("Emulation.setCPUThrottlingRate", rate=new.cpu or 1))
    return calls


def send_network(session: Session, settings: Surroundings) -> "asyncio.Future[Json]":
    return session.send("Network.emulateNetworkConditions", **network_conditions(settings.network))


def send_position(session: Session, position: tuple[float, float] | None) -> "asyncio.Future[Json]":
    if position is None:
        return session.send("Emulation.clearGeolocationOverride")
    return session.send(
        "Emulation.setGeolocationOverride",
        latitude=position[0],
        longitude=position[1],
        accuracy=_POSITION_ACCURACY_M,
    )
