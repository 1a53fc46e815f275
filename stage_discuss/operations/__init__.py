"""What the commands do. The CLI, `run` and the MCP server are thin callers of these."""
