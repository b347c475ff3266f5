"""The MCP server. Only `server` and `http` need the SDK."""
