"""Layered settings and agent files."""
