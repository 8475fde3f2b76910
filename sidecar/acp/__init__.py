"""The face for the Agent Client Protocol, through which Zed, JetBrains and other editors chat with an agent."""
