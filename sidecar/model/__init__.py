"""The model behind the agents: its protocol, the Anthropic adapter, and what it costs."""
