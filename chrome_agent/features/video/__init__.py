"""A page filmed to an MP4, by a process of its own that outlives any engine."""
