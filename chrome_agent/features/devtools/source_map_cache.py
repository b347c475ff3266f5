"""The source maps that have been loaded for a page."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from chrome_agent.page.page import Page, PageFeature

if TYPE_CHECKING:
    from chrome_agent.features.devtools.sourcemap import SourceMap


class SourceMapCache(PageFeature):
    def __init__(self, page: Page) -> None:
        super().__init__(page)
        # By the script's URL and hash.
        self.maps: dict[tuple[str, str], SourceMap] = {}
        # Under origin rules a map is fetched by the page, where those rules apply.
        self.has_origin_rules: Callable[[], bool] = lambda: True
