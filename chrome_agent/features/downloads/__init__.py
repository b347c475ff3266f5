"""Downloading files, and following the downloads that a page starts."""
