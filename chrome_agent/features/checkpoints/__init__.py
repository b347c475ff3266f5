"""A browser's cookies and web storage, saved and put back."""
