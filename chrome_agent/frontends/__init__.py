"""The CLI, pipe, MCP server, Python API and dashboard. Every CLI call imports this file, so keep it empty."""
