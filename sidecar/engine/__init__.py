"""The one API that the faces call. It knows nothing of LSP, terminals or MCP."""
