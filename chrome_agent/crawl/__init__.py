"""Many rows at once, on this machine or a cluster. A client of the engine."""
