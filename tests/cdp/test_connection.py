import asyncio
import json

import pytest

from chrome_agent.cdp.connection import Connection, Detached


class Wire:
    """A transport whose other end is the test."""

    def listen(self, on_message, on_close):
        self.say = lambda **message: on_message(json.dumps(message, separators=(",", ":")).encode())

    def send(self, message):
        self.last = json.loads(message)


def test_a_detach_fails_the_calls_of_that_session_and_those_under_it_alone():
    async def scenario():
        connection = Connection(wire := Wire())
        tab, other = connection.session("tab"), connection.session("other")
        tab.on("Target.attachedToTarget", lambda event: connection.session(event["sessionId"]))
        wire.say(method="Target.attachedToTarget", params={"sessionId": "frame"}, sessionId="tab")
        doomed = [session.send("DOM.enable") for session in (tab, connection.session("frame"))]
        spared = other.send("DOM.enable")
        wire.say(method="Target.detachedFromTarget", params={"sessionId": "tab"})
        wire.say(id=wire.last["id"], result={"fine": True})
        assert await spared == {"fine": True}
        for call in doomed:
            with pytest.raises(Detached):
                call.result()

    asyncio.run(scenario())
