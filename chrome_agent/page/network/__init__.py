"""The page's requests: recorded, intercepted and shown."""
