"""What a page can do beyond actions and snapshots. Each feature has a folder, with its state beside its logic."""
