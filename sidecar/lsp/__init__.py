"""The face that editors see: a language server on standard input and output."""
