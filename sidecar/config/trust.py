"""Decides what a repository's settings may change."""

from typing import Any

from sidecar.config.layer import Layer
from sidecar.config.problems import Key, Problem
from sidecar.config.settings import Settings

# Only these keys are allowed, so a new setting belongs to the user until it is added here.
PROJECT_KEYS = ("model", "limits", "review", "run", "subagents")


def permitted(layer: Layer, user: Settings) -> tuple[dict[str, Any], list[Problem]]:
    """The values of a repository's layer that take effect, and a warning for each that does not."""
    own = user.to_json()
    problems = []

    def refuse(key: Key, reason: str) -> None:
        problems.append(layer.origin.problem(key, f"ignored, as only your own settings file can {reason}.", "warning"))

    values = {}
    for key, value in layer.values.items():
        if key in PROJECT_KEYS:
            values[key] = dict(value) if isinstance(value, dict) else value
        elif value != own[key]:
            refuse((key,), "set it")
    for key, value in layer.values.get("limits", {}).items():
        if (ceiling := own["limits"][key]) is not None and value > ceiling:
            del values["limits"][key]
            refuse(("limits", key), f"raise it above {ceiling:,.10g}")
    if values.get("review", {}).get("onSave") == "model" and user.review.on_save != "model":
        del values["review"]["onSave"]
        refuse(("review", "onSave"), "turn on model review on save")
    return values, problems
