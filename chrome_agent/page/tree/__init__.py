"""The accessibility tree: mirrored, shaped into lines, and read across frames."""
