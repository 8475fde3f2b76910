"""Recognises, in what a command has printed, the failures that come of the sandbox and not of the code."""

import re

NO_NETWORK = re.compile(
    r"Network is unreachable|network is unreachable|failure in name resolution|Name or service not known|ENOTFOUND"
    r"|EAI_AGAIN|ENETUNREACH|UnknownHostException|could not translate host name|[Ff]ailed to (?:resolve|lookup address)"
    r"|dial (?:tcp|udp):? lookup|Could not resolve host"
)
NO_SERVER = re.compile(
    r"[Cc]onnection refused|ECONNREFUSED|connect to (?:local )?(?:\w+ )?server|connection to server .* failed"
    r"|ServerSelectionTimeoutError|Could not find a valid Docker|Error while fetching server API version"
)
NO_DOWNLOAD = re.compile(
    r"GOPROXY=off|in offline mode|you're using offline mode|--offline was specified|available for offline mode"
)
NO_VARIABLE = re.compile(
    r"KeyError: '[A-Z][A-Z\d_]+'|(?i:env(?:ironment)?[ _-]?var\w*\b.{0,80}\b(?:not (?:set|defined|found|present)"
    r"|missing|required|must be)|\b(?:missing|set the)\b.{0,80}\benv(?:ironment)?[ _-]?var)|\bNotPresent\b"
)
_NO_PACKAGE = re.compile(
    r"No module named '(\w+)'|Cannot find (?:module|package) '(?![.~#/]|@/)([^']+)'"
    r"|Failed to resolve import \"(?![.~#/]|@/)([^\"]+)\""
)


def missing_package(output: str) -> str | None:
    if not (found := _NO_PACKAGE.search(output)):
        return None
    steps = next(filter(None, found.groups())).split("/")
    return "/".join(steps[:2]) if steps[0].startswith("@") else steps[0]
