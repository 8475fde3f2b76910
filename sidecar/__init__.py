"""Sub-agents that explore and review code, with every citation checked."""

__version__ = "0.1.0"
