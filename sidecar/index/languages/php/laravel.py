"""What Laravel's models and container give, though no source says so."""

import re

from sidecar.index.facts.reader import words

# Called on a model's class, these give one of its instances.
FINDERS = words("find findOrFail first firstOrFail firstOrNew firstOrCreate updateOrCreate create forceCreate")
# Given `Cart::class`, these give a cart. Other containers use the same words.
MAKERS = words("app resolve make get")


def scope_of(method: str) -> str:
    """Gives the name by which queries call a scope: `active` for `scopeActive`. Any other method has none."""
    found = re.fullmatch(r"scope(?P<initial>[A-Z])(?P<rest>\w*)", method)
    return found["initial"].lower() + found["rest"] if found else ""
