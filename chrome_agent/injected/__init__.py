"""The JavaScript that runs in pages, and the typed calls to it."""
