"""The face that editors see: a language server on standard input and output."""

from sidecar.lsp.server import serve

__all__ = ["serve"]
