"""Reads a prompt's blocks as a message, with the files and the selection that were attached to it."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from acp import schema

from sidecar.errors import UsageError
from sidecar.markdown import code, fenced
from sidecar.workspace.policy import Policy
from sidecar.workspace.text import normalize

Block = (
    schema.TextContentBlock
    | schema.ImageContentBlock
    | schema.AudioContentBlock
    | schema.ResourceContentBlock
    | schema.EmbeddedResourceContentBlock
)

# Editors write a selection as #L3, #L3:9, #L3-9 or #L3-L9.
_SELECTION = re.compile(r"L(?P<start>[1-9]\d{0,8})(?:[:-]L?(?P<end>[1-9]\d{0,8}))?")
# CodeCompanion attaches a file in words.
_SHARED_FILE = re.compile(r"Sharing the following file as context: (?P<path>.+)")


@dataclass
class UserMessage:
    """What the user typed and attached. `lines` are selected in the first of `paths`.

    `buffers` are the whole texts that came with some of those. `pasted` holds texts from outside the workspace.
    """

    text: str = ""
    paths: list[str] = field(default_factory=list)
    lines: tuple[int, int] | None = None
    buffers: dict[str, str] = field(default_factory=dict)
    pasted: list[str] = field(default_factory=list)

    @property
    def attachments(self) -> str:
        """What an agent would not otherwise see. It is shown the first file, and can read the others."""
        others = [f"Also attached: {', '.join(map(code, self.paths[1:]))}"] if self.paths[1:] else []
        return "\n\n".join([*others, *self.pasted])


def read_prompt(blocks: list[Block], root: Path, policy: Policy) -> UserMessage:
    """Joins the blocks into one message. Raises `UsageError`, or `Unreadable` for a text that may not be sent."""
    message, words = UserMessage(), []
    for block in blocks:
        match block:
            case schema.TextContentBlock() if shared := _SHARED_FILE.fullmatch(block.text):
                words.append(_attach(message, (root / shared["path"]).as_uri(), None, root, policy))
            case schema.TextContentBlock():
                words.append(block.text.strip())
            case schema.ResourceContentBlock():
                words.append(_attach(message, block.uri, None, root, policy))
            case schema.EmbeddedResourceContentBlock(resource=schema.TextResourceContents() as resource):
                words.append(_attach(message, resource.uri, resource.text, root, policy))
            case _:
                raise UsageError("Sidecar reads text only. Take out the image, the sound or the binary file.")
    message.text = " ".join(filter(None, words))
    return message


def _attach(message: UserMessage, uri: str, text: str | None, root: Path, policy: Policy) -> str:
    """Adds an attachment to the message. Returns the words that stand for it in the question, if it needs any."""
    try:
        address = urlsplit(uri)
        file = Path(os.path.realpath(url2pathname(address.path))) if address.scheme == "file" else None
    except ValueError as error:
        raise UsageError(f"The attachment {uri!r} has no valid address.") from error
    if file is None or not file.is_relative_to(root):
        if text is None and file:
            raise UsageError(f"{file} is outside this workspace, so it cannot be read.")
        if text is None:
            return uri
        name = file.as_posix() if file else address.path
        message.pasted.append(f"Attached, from {code(uri)}:\n{fenced(policy.admit(name, text))}")
        return ""
    path = file.relative_to(root).as_posix()
    if policy.is_secret(path):
        raise UsageError(f"{path} is a secret file, so no agent may read it.")
    selection = _SELECTION.fullmatch(address.fragment)
    if selection and not message.lines:
        first, last = sorted((int(selection["start"]), int(selection["end"] or selection["start"])))
        message.lines, message.paths = (first, last), [path, *(other for other in message.paths if other != path)]
        return ""
    if path not in message.paths:
        message.paths.append(path)
    if selection:  # A request has only one selection, so any further one is named in the question.
        return f"{path}:{selection['start']}-{selection['end'] or selection['start']}"
    if text is not None:
        message.buffers[path] = normalize(text)
    return ""
