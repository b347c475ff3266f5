"""Taking screenshots, and mapping their pixels back to points on the page."""
