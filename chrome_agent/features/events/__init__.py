"""What happens to a browser's tabs, as a feed."""
