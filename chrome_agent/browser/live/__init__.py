"""Live mode: the extension that relays DevTools calls in the user's own Chrome, and its native host."""
