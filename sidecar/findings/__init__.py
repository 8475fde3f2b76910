"""Findings after their review: where they stand now, and which of them the user has put away."""
