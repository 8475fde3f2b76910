"""Keeps count of how full a model's context is."""

import math

from sidecar.agents.small_models import SHORT_CONTEXT
from sidecar.model.messages import CHARS_A_TOKEN
from sidecar.report import Usage
from sidecar.tools.tool import MAX_RESULT_CHARS

# Plans for the context and for the cost expect a reply of this length.
REPLY_TOKENS = 1_000
# Text that the provider has not counted yet is reserved at this rate. Code takes three or four bytes a token.
LEAST_BYTES_A_TOKEN = 2


class ContextWindow:
    """`size` is the model's own context, and `room` as much of it as the settings allow. Both are in tokens.

    `used` is what the provider last counted plus an estimate of what came since, which may be too low by `margin`.
    """

    def __init__(self, size: int | None, allowed: int) -> None:
        self.size = size or math.inf
        self.room = int(min(self.size, allowed))
        self.is_short = self.size < SHORT_CONTEXT
        self.reply_tokens = min(REPLY_TOKENS, self.room // 12) if self.is_short else REPLY_TOKENS
        self.used = 0
        self.margin = 0

    def add_estimate(self, text: str, schema_chars: int = 0) -> None:
        likely = (len(text) + schema_chars) // CHARS_A_TOKEN
        at_most = (len(text.encode(errors="replace")) + schema_chars) // LEAST_BYTES_A_TOKEN
        self.used += likely
        self.margin += at_most - likely

    def take_count(self, tokens: int) -> None:
        """Takes the provider's count of the whole conversation, which leaves nothing uncertain."""
        self.used, self.margin = max(self.used, tokens), 0

    @property
    def is_nearly_full(self) -> bool:
        """Whether there is no room for both one more turn of work and a closing one."""
        return self.used + 2 * self.reply_tokens > self.room

    @property
    def overflows(self) -> bool:
        """Whether the model could not hold the conversation and even half of a reply."""
        return self.used + self.reply_tokens // 2 > self.size

    @property
    def likely_usage(self) -> Usage:
        """What the next call will probably use."""
        return Usage(input_tokens=self.used, output_tokens=self.reply_tokens)

    def chars_for_each_result(self, calls: int) -> int:
        """How long each result of a turn may be. In a short context they share only a third of what is free."""
        free = (self.room - self.used - self.reply_tokens) * CHARS_A_TOKEN
        if self.is_short:
            return max(200, free // 3 // calls)
        return max(1_000, min(MAX_RESULT_CHARS, free // calls))
