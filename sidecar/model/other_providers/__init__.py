"""Every provider but Anthropic and the editor, through the model layer of pydantic-ai."""
