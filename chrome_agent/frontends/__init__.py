"""The ways in. This package is on the start-up path of every CLI verb, so it imports nothing."""
