"""Points of a frame as points of the tab."""

from typing import NamedTuple

from chrome_agent.cdp.connection import CdpError
from chrome_agent.page import problems
from chrome_agent.page.frames import Frame
from chrome_agent.page.parts.emulation import Emulation

Point = tuple[float, float]


class Transform(NamedTuple):
    """An affine map, with the terms of CSS's matrix()."""

    a: float = 1
    b: float = 0
    c: float = 0
    d: float = 1
    e: float = 0
    f: float = 0

    def __call__(self, x: float, y: float) -> Point:
        return self.a * x + self.c * y + self.e, self.b * x + self.d * y + self.f

    def undo(self, x: float, y: float) -> Point:
        scale = self.a * self.d - self.b * self.c
        x, y = x - self.e, y - self.f
        return (self.d * x - self.c * y) / scale, (self.a * y - self.b * x) / scale


async def to_tab(frame: Frame) -> Transform:
    """From the frame's viewport to the tab's."""
    parent = frame.parent
    if parent is None:
        if not frame.page.part(Emulation).mobile:
            return Transform()
        left, top = await (await frame.document()).call("device/pan")
        return Transform(e=-left, f=-top)
    # Chrome measures from the outermost frame that shares the parent's session.
    base = next(
        each for each in parent.lineage() if not each.parent or each.parent.session is not each.session
    )
    outer = await to_tab(base) if base.parent else Transform()
    width, height = await (await frame.document()).call("viewport")
    try:
        quad = (await parent.session.send("DOM.getBoxModel", backendNodeId=await frame.owner()))["model"][
            "content"
        ]
    except CdpError as error:
        raise problems.failure("hidden", "") from error
    (x, y), right, down = outer(*quad[0:2]), outer(*quad[2:4]), outer(*quad[6:8])
    if not width or not height or right == (x, y) or down == (x, y):
        raise problems.failure("hidden", "")
    return Transform(
        (right[0] - x) / width, (right[1] - y) / width, (down[0] - x) / height, (down[1] - y) / height, x, y
    )
