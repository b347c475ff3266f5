"""An engine in the test's own process, with a hand on each of its CDP calls."""

import asyncio

from chrome_agent.cdp.connection import Session
from chrome_agent.commands.base.context import Client
from chrome_agent.engine.dispatcher import Engine


class Bench:
    """`before_call(number, session, method)` runs before each call made while it is set. It may return a stand-in
    for the call's future."""

    def __init__(self, monkeypatch, page):
        self.engine, self.client, self.page = Engine(), Client("test"), page
        self.before_call = None
        self.calls = 0
        real = Session._call

        def call(session, method, params, raw):
            if hook := self.before_call:
                self.calls += 1
                self.before_call = None
                try:
                    stand_in = hook(self.calls, session, method)
                finally:
                    self.before_call = hook
                if stand_in:
                    return stand_in
            return real(session, method, params, raw)

        monkeypatch.setattr(Session, "_call", call)

    async def send(self, cmd, **keys):
        return await self.engine.run({"cmd": cmd, "page": self.page, **keys}, self.client)

    async def must(self, cmd, **keys):
        reply = await self.send(cmd, **keys)
        assert reply["ok"], reply
        return reply

    async def under(self, hook, cmd, **keys):
        self.calls, self.before_call = 0, hook
        try:
            return await self.send(cmd, **keys)
        finally:
            self.before_call = None

    def play(self, scenario):
        async def main():
            try:
                await scenario(self)
            finally:
                await self.engine.close()

        asyncio.run(main())
