"""Runs commands on a throw-away copy of a snapshot, in a sandbox. It knows no agent, and all of it blocks."""

from sidecar.runner.copies import Copy, Runner
from sidecar.runner.process import Caps, Result
from sidecar.runner.projects import Kind, Project, find_projects, owner

__all__ = ["Caps", "Copy", "Kind", "Project", "Result", "Runner", "find_projects", "owner"]
