"""Installed libraries. They are not indexed: a name is followed from the project's imports, a few files at a time."""
