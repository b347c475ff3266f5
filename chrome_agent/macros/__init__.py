"""The macro file, distilling one from what was recorded, running it, and reports of a run."""
