"""What a newcomer wants to know of a repository, read from its own files: its purpose, stack, folders and commands."""
