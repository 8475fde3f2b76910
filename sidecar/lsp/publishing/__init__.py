"""What goes to the editor: diagnostics, progress, pages and edits."""
