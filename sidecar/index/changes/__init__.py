"""What a change breaks: the graphs of two versions are compared, and each fault is given as a record."""
