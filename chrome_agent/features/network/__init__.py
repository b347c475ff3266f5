"""The page's requests as a caller lists, exports and reroutes them."""
