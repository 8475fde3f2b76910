"""The commands, one file a family. Each validates its arguments, calls the engine, and shows the result."""
