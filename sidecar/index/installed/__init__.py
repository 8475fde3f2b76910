"""Installed libraries. They are not indexed: a name is followed from the project's imports, a few files at a time."""

from sidecar.index.installed.lookup import InLibraries, library_definitions, library_outline

__all__ = ["InLibraries", "library_definitions", "library_outline"]
