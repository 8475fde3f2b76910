"""Gives the file policy alone, for a command that runs no agent and need not wait for the rest to be imported."""

import os
from pathlib import Path

from sidecar.config.places import project_places, user_places
from sidecar.workspace.policy import Policy


def policy_for(root: Path) -> Policy:
    """The policy that the settings files give, or the default if there is none. Raises `SettingsError`."""
    places = [*user_places(), *project_places(root)]
    if not any(place.format and os.path.lexists(place.path) for place in places):
        return Policy()
    from sidecar.config.load import load_policy

    return load_policy(root)
