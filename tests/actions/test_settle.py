"""How long the engine waits between two questions about an action's work."""

from chrome_agent.actions.settle import _Pacing


def delays_ms(*pending_lists):
    pacing = _Pacing()
    return [round(pacing.next_delay([{"pending": pending}]) * 1000, 2) for pending in pending_lists]


def test_it_slows_down_while_the_work_stands_still_and_starts_over_when_it_moves_on():
    request, animation = [{"kind": "request"}], [{"kind": "animation"}]
    delays = delays_ms(*[request] * 10, animation, animation)
    assert delays[:3] == [1, 1.5, 2.25]
    assert delays[-4:] == [15, 15, 1, 1.5]


def test_it_does_not_sleep_past_a_timer():
    timers = [[{"kind": "timer", "due_ms": due_ms}] for due_ms in [500] * 10 + [4, 0]]
    assert delays_ms(*timers)[-3:] == [15, 5, 15]
