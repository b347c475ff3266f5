"""Whether a canvas was redrawn, which no tree can show."""

from chrome_agent.cdp.connection import Json
from chrome_agent.page.document import Element
from chrome_agent.page.geometry import to_tab

# Keeps a focus ring out of the picture.
_INSET = 3


class Canvas:
    def __init__(self, element: Element, clip: Json) -> None:
        self._element = element
        self._clip = clip
        self._before = ""

    @classmethod
    async def if_still(cls, element: Element) -> "Canvas | None":
        document = element.document
        place = await to_tab(document.frame)
        box = await element.call("box")
        corners = [place(x, y) for x in (box["left"], box["right"]) for y in (box["top"], box["bottom"])]
        xs, ys = zip(*corners, strict=True)
        view = (await document.page.session.send("Page.getLayoutMetrics"))["cssVisualViewport"]
        left, top = max(min(xs) + _INSET, 0), max(min(ys) + _INSET, 0)
        width = min(max(xs) - _INSET, view["clientWidth"]) - left
        height = min(max(ys) - _INSET, view["clientHeight"]) - top
        if width < 1 or height < 1:
            return None
        clip = {
            "x": left + view["pageX"],
            "y": top + view["pageY"],
            "width": width,
            "height": height,
            "scale": 1,
        }
        canvas = cls(element, clip)
        canvas._before = await canvas._picture()
        await document.call("frames", 3)
        return None if await canvas.redrawn() else canvas

    async def redrawn(self) -> bool:
        return await self._picture() != self._before

    async def _picture(self) -> str:
        session = self._element.document.page.session
        return str(
            (await session.send("Page.captureScreenshot", clip=self._clip, optimizeForSpeed=True))["data"]
        )
