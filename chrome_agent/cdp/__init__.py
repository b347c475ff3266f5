"""One DevTools connection over a transport, with flat sessions and events."""
