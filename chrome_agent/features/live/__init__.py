"""Tabs of the user's own Chrome. The extension and its native host are in `browser/live/`."""
