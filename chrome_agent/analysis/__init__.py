"""Offline analysis of scripts, bodies and captures. Most modules need the `analyze` extra."""
