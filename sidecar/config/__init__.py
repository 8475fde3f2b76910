"""Reads the settings and the agent files of the user, the project and the editor, and merges them in layers."""
