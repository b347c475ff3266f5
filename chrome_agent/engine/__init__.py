"""The dispatcher that every front shares."""
