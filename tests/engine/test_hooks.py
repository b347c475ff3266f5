"""The explicit lists of hooks and page features, and redaction as the last step of a reply."""

import asyncio
import pkgutil
from importlib import import_module

import pytest

import chrome_agent
from chrome_agent.commands.base.context import Client
from chrome_agent.engine import dispatcher
from chrome_agent.engine.hooks import HOOKS
from chrome_agent.engine.hooks.base import Hook
from chrome_agent.errors import Failure
from chrome_agent.features.registry import PAGE_FEATURES
from chrome_agent.page.page import PageFeature


@pytest.mark.parametrize(("base", "listed"), [(Hook, HOOKS), (PageFeature, PAGE_FEATURES)])
def test_every_subclass_is_listed_once(base, listed):
    for module in pkgutil.walk_packages(chrome_agent.__path__, "chrome_agent."):
        if module.name.split(".")[1] in ("engine", "features", "actions", "page"):
            import_module(module.name)
    defined = {kind for kind in base.__subclasses__() if kind.__module__.startswith("chrome_agent.")}
    assert set(listed) == defined and len(listed) == len(defined)


def test_nothing_that_a_hook_adds_escapes_redaction(monkeypatch):
    observed = []

    class Careless(Hook):
        async def amend_reply(self, context, reply):
            reply["notes"] = ["It is hunter22."]

        async def after_command(self, context, reply):
            observed.extend(reply["notes"])
            raise Failure("io", "Could not log hunter22.", "Try again.")

    monkeypatch.setattr(dispatcher, "HOOKS", (Careless,))
    engine = dispatcher.Engine()
    engine.secrets.add(["hunter22"])
    reply = asyncio.run(engine.run({"cmd": "logs", "id": ["hunter22"]}, Client("test")))
    assert reply["notes"] == observed == ["It is <redacted>."]
    assert reply["warnings"] == ["Could not log <redacted>."]
    assert reply["ok"] and reply["id"] == ["hunter22"]
