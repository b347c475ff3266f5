"""The engine that every frontend shares: it decodes requests, runs hooks and dispatches commands."""
