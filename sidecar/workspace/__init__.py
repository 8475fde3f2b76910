"""The files of one project: what may be read, and which version of it."""
