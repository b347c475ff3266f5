"""A browser tool for AI agents that reads the page back after every action."""

__all__ = ["AsyncBrowser", "Browser", "ChromeAgentError", "Reply"]

# Every CLI call imports this module, so the API is imported on first use, and `typing` not at all.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from chrome_agent.frontends.api.browser import AsyncBrowser, Browser
    from chrome_agent.frontends.api.replies import ChromeAgentError, Reply
else:

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from chrome_agent.frontends.api import browser, replies

        return getattr(browser if name.endswith("Browser") else replies, name)
