"""The state that features keep for as long as a page lives."""

from chrome_agent.page.parts import Part
from chrome_agent.page.parts.certificates import Certificates
from chrome_agent.page.parts.downloads import Downloads
from chrome_agent.page.parts.emulation import Emulation
from chrome_agent.page.parts.events import Events
from chrome_agent.page.parts.instruments import Instruments
from chrome_agent.page.parts.live import Live
from chrome_agent.page.parts.origins import ShownOrigins
from chrome_agent.page.parts.routes import Routes
from chrome_agent.page.parts.stealth import Stealth

# Every page gets one of each, and calls their methods in this order.
PAGE_FEATURES: tuple[type[Part], ...] = (
    Emulation,
    ShownOrigins,
    Events,
    Instruments,
    Downloads,
    Routes,
    Certificates,
    Live,
    Stealth,
)
