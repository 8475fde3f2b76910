"""What the author says that a change is for: a pull request's words, the branch's name and the commit messages."""

from dataclasses import dataclass

from sidecar.request import Intent
from sidecar.workspace.git import Commit
from sidecar.workspace.secrets import mask
from sidecar.workspace.text import clip, counted, normalize, whole_characters

MAX_COMMITS = 200

_MAX_LINE_CHARS = 200
_MIN_MESSAGE_CHARS = 80


@dataclass(frozen=True)
class AuthorClaims:
    """`commits` are the newest of the change, newest first."""

    stated: Intent
    commits: tuple[Commit, ...] = ()

    def about(self, path: str) -> tuple[str, ...]:
        """The words that a file's review rests on. A commit to another file does not outdate it."""
        return self.stated.title, self.stated.text, *(each.message for each in self.commits if path in each.paths)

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
        messages = {}
        for at, commit in enumerate(sorted(kept, key=lambda commit: len(commit.message))):
            messages[commit] = excerpt_of(commit.message, max(_MIN_MESSAGE_CHARS, room // (len(kept) - at)))
            room -= len(messages[commit])
        if messages:
            more = (
                f" ({counted(len(commits) - len(kept), 'more commit')} not shown)" if len(kept) < len(commits) else ""
            )
            told.append((f"Commit messages{more}", "\n---\n".join(messages[commit] for commit in kept)))
        return [(label, words) for label, words in told if words]


def excerpt_of(words: str, max_chars: int) -> str:
    """Masked first, since half of a secret is no longer known for one."""
    return clip(mask(whole_characters(normalize(words[: max_chars + 10_000]))).strip(), max_chars)
