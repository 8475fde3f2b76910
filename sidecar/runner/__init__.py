"""Runs commands on a throw-away copy of a snapshot, in a sandbox. It knows no agent, and all of it blocks."""
