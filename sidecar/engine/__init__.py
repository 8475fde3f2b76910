"""The one API that the faces call. It knows nothing of LSP, terminals or MCP."""

from sidecar.engine.engine import Engine

__all__ = ["Engine"]
