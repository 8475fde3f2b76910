"""The formats in which many tools give their results."""
