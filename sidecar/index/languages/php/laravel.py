"""What Laravel's models and container give, though no source says so."""

import re

from sidecar.index.facts.reader import words

# Called on a model's class, these give one of its instances.
FINDERS = words("find findOrFail first firstOrFail firstOrNew firstOrCreate updateOrCreate create forceCreate")
# Given `Cart::class`, these give a cart. Other containers use the same words.
MAKERS = words("app resolve make get")


def scope_of(method: str) -> str:
    """`active` for `scopeActive`, which is how queries call it. Empty for any other method."""
    found = re.fullmatch(r"scope([A-Z])(\w*)", method)
    return found[1].lower() + found[2] if found else ""
