"""A browser tool for AI agents that reads the page back after every action."""
