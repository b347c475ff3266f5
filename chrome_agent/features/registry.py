"""The state that features keep for as long as a page lives."""

from chrome_agent.actions.unfinished import UnfinishedActions
from chrome_agent.features.auth.http_auth import HttpAuth
from chrome_agent.features.auth.passkeys import PasskeyAuthenticator
from chrome_agent.features.checkpoints.visited_origins import VisitedOrigins
from chrome_agent.features.devtools.cdp_events import CdpEventBuffer
from chrome_agent.features.devtools.source_map_cache import SourceMapCache
from chrome_agent.features.devtools.state import DevToolsState
from chrome_agent.features.downloads.state import PageDownloads
from chrome_agent.features.live.state import LiveTab
from chrome_agent.features.network.routes import RouteTable
from chrome_agent.features.stealth.state import StealthState
from chrome_agent.features.surroundings.prompts import DeclinedPrompts
from chrome_agent.features.surroundings.state import PageSurroundings
from chrome_agent.page.certificates import CertificateOverride
from chrome_agent.page.emulation import EmulationManager
from chrome_agent.page.page import PageFeature

# Every page gets one of each, and calls their methods in this order.
PAGE_FEATURES: tuple[type[PageFeature], ...] = (
    EmulationManager,
    VisitedOrigins,
    CdpEventBuffer,
    DevToolsState,
    SourceMapCache,
    PageDownloads,
    RouteTable,
    CertificateOverride,
    LiveTab,
    StealthState,
    PageSurroundings,
    DeclinedPrompts,
    HttpAuth,
    PasskeyAuthenticator,
    UnfinishedActions,
)
