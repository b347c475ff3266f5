"""Extracting a page's content without its markup: articles and records."""
