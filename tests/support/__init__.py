"""What tests share: workspaces from a string, and a scripted Messages API."""
