"""Messages between the editor and the server. Nothing here knows what they ask for."""
