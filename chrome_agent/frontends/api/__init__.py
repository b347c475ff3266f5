"""The Python API. Its public names are those that `chrome_agent` exports."""
