"""The state that features keep for as long as a page lives."""

from chrome_agent.features.checkpoints.visited_origins import ShownOrigins
from chrome_agent.features.devtools.cdp_events import Events
from chrome_agent.features.devtools.state import Instruments
from chrome_agent.features.downloads.state import Downloads
from chrome_agent.features.live.state import Live
from chrome_agent.features.network.routes import Routes
from chrome_agent.features.stealth.state import Stealth
from chrome_agent.page.certificates import Certificates
from chrome_agent.page.emulation import Emulation
from chrome_agent.page.parts import Part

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
