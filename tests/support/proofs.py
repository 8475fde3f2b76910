"""A scripted verifier that hands in a reproduction."""

import json

import pytest

from sidecar.runner import sandbox
from tests.support.api import call, submit
from tests.support.review import BROKEN_CART, CART

REPRODUCTION = {
    "path": "check_cart.py",
    "content": "from cart import total\n\nassert total([1, 2]) == 3, total([1, 2])\n",
    "command": "python3 check_cart.py",
}

needs_sandbox = pytest.mark.skipif(bool(sandbox.unavailable()), reason="there is no sandbox")


def proving(claim, reproduction, word="confirmed"):
    def answer(request):
        if "submit_verdict" in request.tools:
            return call("submit_verdict", verdict=word, reason="The test shows it.", reproduction=reproduction)
        return submit(
            "",
            findings=[claim]
            if any(place["path"] in request.brief for place in [claim, *claim.get("related", [])])
            else [],
        )

    return answer


def slow_project(project):
    """A committed project with a command that does not end while `slow` exists, and a change that has a bug."""
    settings = {"run": {"commands": [{"name": "the slow check", "command": "test ! -e slow || sleep 250"}]}}
    project.write(f"#- .sidecar/config.json\n{json.dumps(settings)}\n")
    project.commit(CART)
    project.write("#- slow\nyes\n")
    return project.write(BROKEN_CART).marks[-1].finding(title="Subtracts")
