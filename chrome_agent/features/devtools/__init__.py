"""The debugger, the profilers and source maps. Imported only by the commands that use them."""
