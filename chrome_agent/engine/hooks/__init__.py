"""The hooks that run around every command."""

from chrome_agent.engine.hooks.activity import ActivityLogHook
from chrome_agent.engine.hooks.base import Hook
from chrome_agent.engine.hooks.debugging import DebuggerHook
from chrome_agent.engine.hooks.http_auth import HttpAuthHook
from chrome_agent.engine.hooks.lifetime import LifetimeHook
from chrome_agent.engine.hooks.live import LiveModeHook
from chrome_agent.engine.hooks.policy import PolicyHook
from chrome_agent.engine.hooks.recording import RecordingHook
from chrome_agent.engine.hooks.run_trace import RunTraceHook
from chrome_agent.engine.hooks.shared_secrets import SharedSecretsHook
from chrome_agent.engine.hooks.site_notes import SiteNotesHook
from chrome_agent.engine.hooks.stealth import StealthHook
from chrome_agent.engine.hooks.user_browser import UserBrowserHook
from chrome_agent.engine.hooks.visits import VisitsHook

# Hooks are called in this order. The policy is first, so that no other hook acts on a command that it refuses.
HOOKS: tuple[type[Hook], ...] = (
    PolicyHook,
    ActivityLogHook,
    DebuggerHook,
    HttpAuthHook,
    LifetimeHook,
    LiveModeHook,
    SharedSecretsHook,
    SiteNotesHook,
    UserBrowserHook,
    RecordingHook,
    RunTraceHook,
    StealthHook,
    VisitsHook,
)
