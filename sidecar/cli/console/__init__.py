"""Writing to the standard streams, plainly or with styles."""
