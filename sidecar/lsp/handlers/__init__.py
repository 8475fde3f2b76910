"""What the editor may ask for: requests, commands and code actions."""
