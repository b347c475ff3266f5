"""Pictures of the page, and the way back from their pixels."""
