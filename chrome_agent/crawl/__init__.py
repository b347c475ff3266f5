"""Crawling: runs many input rows at once, on this machine or a cluster, as a client of the engine."""
