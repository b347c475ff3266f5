"""Finding, launching and attaching to a browser."""
