"""Kotlin. Its rules and conventions are those of its family, in `java/`."""
