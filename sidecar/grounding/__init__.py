"""What a model claims, and the check of each claim against the code."""
