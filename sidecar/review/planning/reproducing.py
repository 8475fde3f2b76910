"""What a verifier gains when the project may be run: a shell in the sandbox, and the task of writing a reproduction."""

from dataclasses import replace
from importlib.resources import files

from sidecar.agents.spec import AgentSpec
from sidecar.config.tool_names import narrow
from sidecar.request import Request
from sidecar.runner import sandbox

_SHELL = ("bash_execute",)
# It takes some turns to write a test, to run it and to mend it.
_MORE_TURNS = 3


def able_to_prove(verifier: AgentSpec, request: Request) -> AgentSpec:
    """The verifier with a shell and the task of reproducing, if the request and the machine allow it. It blocks.

    A model's code never runs without the sandbox, even in a trusted workspace.
    """
    if not request.run or sandbox.unavailable():
        return verifier
    if request.tools is not None and not narrow(_SHELL, request.tools):
        return verifier
    instructions = files("sidecar.review.planning").joinpath("reproducing.md").read_text("utf-8")
    return replace(
        verifier,
        prompt=f"{verifier.prompt.strip()}\n\n{instructions}",
        tools=tuple(dict.fromkeys((*verifier.tools, *_SHELL))),
        max_iterations={level: turns + _MORE_TURNS for level, turns in verifier.max_iterations.items()},
        reproduces=True,
    )
