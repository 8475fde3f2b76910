"""What the editor has open: its documents and its folders."""
