"""What the index knows of each language: its queries, and a folder with its reader and its rules."""
