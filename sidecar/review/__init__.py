"""Code review. `pipeline` runs the steps, and each step is a folder.

In order they are `scoping`, `checks`, `running`, `planning`, `examining`, `proving` and `reporting`.
"""
