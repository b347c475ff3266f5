"""What happens around every command."""

from chrome_agent.engine.hooks.activity import Activity
from chrome_agent.engine.hooks.base import Hook
from chrome_agent.engine.hooks.debugging import Debugging
from chrome_agent.engine.hooks.lifetime import Lifetime
from chrome_agent.engine.hooks.live import LiveMode
from chrome_agent.engine.hooks.policy import Enforcer
from chrome_agent.engine.hooks.recording import Recording
from chrome_agent.engine.hooks.site_notes import Memory
from chrome_agent.engine.hooks.stealth import Stealth
from chrome_agent.engine.hooks.user_browser import OwnBrowser
from chrome_agent.engine.hooks.visits import Visits

# Each method of Hook is called on these in this order. The policy is first, so that no other hook acts on a
# command that it refuses.
HOOKS: tuple[type[Hook], ...] = (
    Enforcer,
    Activity,
    Debugging,
    Lifetime,
    LiveMode,
    Memory,
    OwnBrowser,
    Recording,
    Stealth,
    Visits,
)
