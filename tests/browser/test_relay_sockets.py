import random
import socket

from chrome_agent.browser.relay_sockets import MessageSocket, SocketLoop


def test_messages_of_any_size_arrive_whole_and_a_reader_that_stalls_holds_up_no_other():
    dice, loop, heard, ended = random.Random(1), SocketLoop(), [], []
    sent = [bytes([dice.randrange(1, 256)]) * dice.choice([1, 300, 70_000, 900_000]) for _ in range(30)]
    (near, far), (ignored, stalled_end) = socket.socketpair(), socket.socketpair()
    sender = MessageSocket(loop, near, print, lambda: None)
    MessageSocket(loop, far, heard.append, lambda: ended.append(True))
    stalled = MessageSocket(loop, ignored, print, lambda: None)
    for message in sent:
        sender.send(message)
        stalled.send(message)
        loop.turn(0)
    while len(heard) < len(sent):
        loop.turn(1000)
    assert heard == sent and stalled.backlog
    sender.close()
    stalled_end.close()
    while not (ended and stalled.closed):
        loop.turn(1000)
