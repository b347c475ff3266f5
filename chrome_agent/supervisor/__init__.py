"""The helper processes that outlive a caller: starting them, and what they do."""
