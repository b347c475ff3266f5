"""A tab, with its frames, documents, network traffic and targets."""
