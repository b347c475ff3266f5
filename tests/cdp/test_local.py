import random

from chrome_agent.cdp.local import LocalSocket


def test_messages_arrive_whole_however_the_stream_is_cut():
    chance = random.Random(1)
    sent = [bytes(chance.choices(range(1, 256), k=chance.randrange(1, 40))) for _ in range(300)]
    stream, heard, socket = b"".join(message + b"\0" for message in sent), [], LocalSocket()
    socket.listen(heard.append, lambda: None)
    while stream:
        cut = chance.randrange(1, 90)
        socket.data_received(stream[:cut])
        stream = stream[cut:]
    assert heard == sent
