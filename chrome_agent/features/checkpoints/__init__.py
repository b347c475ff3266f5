"""Saving and restoring a browser's cookies and web storage."""
