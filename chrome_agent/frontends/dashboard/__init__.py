"""The dashboard: one page on loopback that shows what the agents are doing."""
