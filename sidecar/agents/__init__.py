"""Agents as data, the one loop that runs them, and the grounding of what they claim."""
