"""Input that sets no value: clicks, keys, drags, scrolls, dialog answers and WebMCP calls."""
