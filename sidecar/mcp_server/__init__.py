"""The MCP face: a coding agent hands work to Sidecar's agents, or uses its index directly."""
