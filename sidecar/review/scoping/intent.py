"""What the author says that a change is for: a pull request's words, the branch's name and the commit messages."""

from dataclasses import dataclass

from sidecar.request import Intent
from sidecar.workspace.git import Commit
from sidecar.workspace.secrets import mask
from sidecar.workspace.text import clip, counted, normalize, whole_characters

MAX_COMMITS = 200

_MAX_LINE_CHARS = 200
_MIN_MESSAGE_CHARS = 80
_LONGEST_SECRET_CHARS = 10_000


@dataclass(frozen=True)
class AuthorClaims:
    """What is `stated` outside the commits, and the newest `commits` of the change, newest first."""

    stated: Intent
    commits: tuple[Commit, ...] = ()

    def about(self, path: str) -> tuple[str, ...]:
        """The words that a file's review rests on. A commit to another file does not outdate it."""
        messages = [commit.message for commit in self.commits if path in commit.paths]
        return self.stated.title, self.stated.text, *messages

    def told(self, paths: set[str], max_chars: int) -> list[tuple[str, str]]:
        """Each claim under its label. Commits that touch `paths` come first, and long texts lose their ends."""
        told = [
            ("Branch", excerpt_of(self.stated.branch, _MAX_LINE_CHARS)),
            ("Title", excerpt_of(self.stated.title, _MAX_LINE_CHARS)),
            ("Description", excerpt_of(self.stated.text, max_chars // 2 if self.commits else max_chars)),
        ]
        room = max_chars - sum(len(words) for _, words in told)
        commits = sorted(self.commits, key=lambda commit: paths.isdisjoint(commit.paths))
        kept = commits[: max(1, room // _MIN_MESSAGE_CHARS)]
        messages: dict[Commit, str] = {}
        # Short messages go first, so that the long ones share the room that those leave.
        for commit in sorted(kept, key=lambda commit: len(commit.message)):
            fair_share = room // (len(kept) - len(messages))
            messages[commit] = excerpt_of(commit.message, max(_MIN_MESSAGE_CHARS, fair_share))
            room -= len(messages[commit])
        if messages:
            left_out = len(commits) - len(kept)
            more = f" ({counted(left_out, 'more commit')} not shown)" if left_out else ""
            told.append((f"Commit messages{more}", "\n---\n".join(messages[commit] for commit in kept)))
        return [(label, words) for label, words in told if words]


def excerpt_of(words: str, max_chars: int) -> str:
    """The start of a text. It is masked before it is cut, since half of a secret is no longer known for one."""
    return clip(mask(whole_characters(normalize(words[: max_chars + _LONGEST_SECRET_CHARS]))).strip(), max_chars)
