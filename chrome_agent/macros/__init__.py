"""The macro file, distilling one from what was recorded, and its guards. Nothing here touches a page."""
