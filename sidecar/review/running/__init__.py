"""The step of a review that runs the project's own tools and tests. It starts at `step.py`."""
