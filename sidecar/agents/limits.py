"""The limits that an agent runs under, and the message for each one that can stop it."""

from dataclasses import dataclass

from sidecar.model.protocol import Traits

USUAL_OUTPUT_TOKENS = 16_000
# Thinking counts as output, and at these efforts it alone can fill the usual room.
THINKING_OUTPUT_TOKENS = 64_000
_HIGH_EFFORTS = ("high", "xhigh", "max")


@dataclass(frozen=True)
class Limits:
    """The limits on time and tokens. `deadline` is a time on the clock of `time.monotonic`."""

    deadline: float
    idle_seconds: float = 180
    context_tokens: int = 150_000
    max_output_tokens: int | None = None

    def output_tokens(self, traits: Traits, effort: str | None, was_cut_off: bool) -> int:
        """The room for one reply. Most calls get the usual room, since each reserves the price of all of it."""
        if self.max_output_tokens:
            return self.max_output_tokens
        needs_more = effort in _HIGH_EFFORTS or was_cut_off
        return THINKING_OUTPUT_TOKENS if traits.thinks and needs_more else USUAL_OUTPUT_TOKENS


@dataclass(frozen=True)
class ReachedLimit:
    """Why an agent was stopped, as the Report's `stopReason` and as a message for the user."""

    stop_reason: str
    message: str


OUT_OF_TURNS = ReachedLimit("max_iterations", "The agent used all its turns. A higher thoroughness gives it more.")
OUT_OF_TIME = ReachedLimit("timeout", "The deadline was reached (limits.deadlineSeconds).")
OUT_OF_ROOM = ReachedLimit("max_context", "The context budget was reached (limits.contextTokens).")
OUT_OF_WINDOW = ReachedLimit("max_context", "The model's context is full. A longer one would let it go on.")
REPEATING = ReachedLimit("repeated_calls", "The model kept repeating itself.")
