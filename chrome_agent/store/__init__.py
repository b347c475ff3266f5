"""Versioned files: private, atomic, locked."""
