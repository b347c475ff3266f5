"""What a page says, without its markup: articles and records."""
