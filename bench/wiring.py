"""Seeds renames and removals of props, fields, settings and templates in real applications, and scores the checks.

    python -m bench.wiring CLONE... [--each 10] [--show]
    python -m bench.wiring CLONE... --commits 100

A seed is a definition that a plain search finds, and whose name another file spells as a use would. These searches
share nothing with the product's rules. Each edit changes the definition alone, in memory. It is caught if a finding
stands on a line of another file that spells the name, and named if `unjudged` has it. A name of a component's script is
used in the same file. Nothing is run, so a seed whose use has a default counts like any other.

With `--commits`, the checks judge each clone's newest commits to code, templates or settings against their parents.
The program cannot tell whether an alarm is false, and prints each one to be read.
"""

import argparse
import random
import re
import sys
from collections import Counter, defaultdict
from contextlib import closing
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from bench.oracles.outline import git
from bench.structural import history
from bench.table import print_table, ratio
from sidecar.index import Index
from sidecar.review.checks import run_checks
from sidecar.workspace.buffers import take_snapshot
from sidecar.workspace.git import Repository
from sidecar.workspace.policy import Policy
from sidecar.workspace.snapshot import Snapshot
from tests.support.home import clean_home

CODE = (".py", ".js", ".jsx", ".mjs", ".ts", ".tsx", ".vue", ".svelte", ".java", ".kt", ".rb", ".php", ".go")
MARKUP = (".html", ".erb", ".j2")
COMPONENTS = (".vue", ".svelte")
# Each pattern's group holds a component's props, with commas, semicolons or line breaks between them.
PROP_LISTS = (
    r"(?s)defineProps<\{(.*?)\}>",
    r"(?s)interface I?Props \{(.*?)\n\s?\}",
    r"(?s)(?:props: |defineProps\()[\[{](.*?)(?:\],|\n {0,4}\}[,)])",
    r"let \{([^{}]*)\}[^=]*= \$props\(",
    r"export let (\w+)",
)
HISTORY = re.compile(r"(?:^|/)(?:migrations?|migrate|db|vendor|dist|static)/")
# For files with these endings: what opens a model, and a line that defines one of its fields.
MODELS = {
    ".py": (r"class (\w+)", r"    (\w+) = (?:models|db)\.(?:\w+Field|Column|ForeignKey)\("),
    ".java": (r"public (?:abstract )?class (\w+)", r"\s+private [\w<>]+ (\w+)[ ;]"),
    "schema.rb": (r'  create_table "(\w+?)s?"', r'    t\.(?!index)\w+ "(\w+)"'),
    ".prisma": (r"model (\w+)", r"  (\w+) +[A-Z]"),
    "_table.php": (
        r".*Schema::create\('(\w+?)s?'",
        r"\s+\$table->(?:string|text|\w*[iI]nteger|boolean|date\w*)\('(\w+)'",
    ),
}


class Seed(NamedTuple):
    """`renamed` and `removed` have the new text of each file. The `moves` of a rename give a new path its old one."""

    kind: str
    name: str
    renamed: dict
    removed: dict
    moves: dict


def users(texts, pattern, but=()):
    wanted = (path for path in texts if path.endswith(CODE + MARKUP) and path not in but and not HISTORY.search(path))
    lines = (line for path in wanted if re.search(pattern, texts[path]) for line in texts[path].split("\n"))
    return any(re.search(pattern, line) and not re.match(r"\s*(?:#|//|/?\*)", line) for line in lines)


def with_line(text, number, line):
    lines = text.split("\n")
    return "\n".join([*lines[:number], *filter(None, [line]), *lines[number + 1 :]])


def edit_of_line(kind, name, word, path, text, number):
    """A definition that goes on past its line is not removed."""
    line = text.split("\n")[number]
    renamed = {path: with_line(text, number, re.sub(rf"\b{word}\b", f"{word}2", line, count=1))}
    is_whole = sum(map(line.count, "([{")) == sum(map(line.count, ")]}"))
    return Seed(kind, name, renamed, {path: with_line(text, number, "")} if is_whole else {}, {})


def templates(texts):
    for path in texts:
        if not (found := re.search(r"(?:templates|views)/(.+\.(?:html|j2|erb|blade\.php))$", path)):
            continue
        file = PurePosixPath(path)
        stem, _, ending = file.name.partition(".")
        bare = (
            re.sub(r"(^|/)_", r"\1", found[1].partition(".")[0]) if ending.endswith("erb") else found[1].split(".")[0]
        )
        name = (
            bare.replace("/", ".")
            if ending.endswith("php")
            else bare
            if "resources/" in path or "erb" in ending
            else found[1]
        )
        before = r"""["'{]""" if re.search(r"[/.]", name) else r"""(?:return |view\(|include\(|extends\(|~)["'{]"""
        if users(texts, rf"""{before}{re.escape(name)}["' ]""", [path]):
            moved = str(file.with_name(f"{stem}2.{ending}"))
            yield Seed("template", name, {path: None, moved: texts[path]}, {path: None}, {moved: path})


def settings(texts):
    for path, text in texts.items():
        for number, line in enumerate(text.split("\n")):
            if re.search(r"(?:settings|config)\w*(?:/base)?\.py$", path) and (found := re.match(r"([A-Z_]+) = ", line)):
                name, use = found[1], rf"""(?:settings\.|config\[["']|config\.get\(["']){found[1]}\b"""
            elif re.search(r"(?i)config/\w+\.php$", path) and (found := re.match(r"    '(\w+)' +=>", line)):
                name = f"{PurePosixPath(path).stem}.{found[1]}"
                use = rf"config\('{re.escape(name)}'"
            elif path.endswith("application.properties") and (found := re.match(r"([\w.-]+) *=", line)):
                name, use = found[1], rf"\$\{{{re.escape(found[1])}[:}}]"
            elif re.search(r"env\.(?:example|sample)$|\.example\.env$", path) and (found := re.match(r"(\w+)=", line)):
                name, use = found[1], rf"(?i:env).*\b{found[1]}\b"
            else:
                continue
            if users(texts, use, [path]):
                yield edit_of_line("setting", name, re.escape(found[1]).replace("\\", ""), path, text, number)


def fields(texts):
    for path, text in texts.items():
        patterns = next((patterns for ending, patterns in MODELS.items() if path.endswith(ending)), None)
        if not patterns or (path.endswith(".java") and not re.search(r"@Entity|@MappedSuperclass", text)):
            continue
        model = ""
        for number, line in enumerate(text.split("\n")):
            model = opened[1] if (opened := re.match(patterns[0], line)) else model
            if not (model and (found := re.match(patterns[1], line))) or found[1] == "id":
                continue
            name, receiver = found[1], "_?".join(re.findall(r"[A-Z]?[a-z]+", model))
            if users(texts, rf"""(?i:\b{receiver})(?:(?:\.|->){name}\b|(?:\.|::).*[(, ]["':]?{name}["':=])""", [path]):
                seed = edit_of_line("field", name, name, path, text, number)
                if path.endswith(".java"):  # An editor renames the accessors with the field.
                    pattern = rf"\b(?:{name}|[gs]et{name[0].upper()}{name[1:]})\b"
                    seed = seed._replace(renamed={path: re.sub(pattern, r"\g<0>2", text)}, removed={})
                yield seed


def props(texts):
    for path, text in texts.items():
        headers = re.finditer(r"(?:function|const) ([A-Z]\w*)[^({;]*\((?:\s*\()?\{([^{}]*)\}", text)
        components = [(found[1], found[2]) for found in headers] if path.endswith((".jsx", ".tsx")) else []
        for component, taken in components:
            for name in re.findall(r"(?:^|,)\s*(\w+)", taken):
                module = re.escape(PurePosixPath(path).stem)
                use = rf"""(?s)import[^;]*\b{component}\b[^;]*{module}["'].*<{component}\s(?:[^<>]|=>)*?\b{name}="""
                if any(
                    other != path and f"<{component}" in code and re.search(use, code) for other, code in texts.items()
                ):
                    renamed = re.sub(rf"(?<![\w.-]){name}\b(?![=-])", f"{name}2", text)
                    without = text.replace(taken, re.sub(rf"\b{name}\b[^,]*,?", "", taken, count=1), 1)
                    removed = {path: re.sub(rf"(?m)^ +{name}\??: .*[^{{(]\n", "", without)} if without != text else {}
                    # A prop that a rest or its type still takes has not been removed.
                    if "..." in taken or re.search(rf"\b{name}\??:", removed.get(path, "")):
                        removed = {}
                    yield Seed("prop", name, {path: renamed}, removed, {})


def component_props(texts):
    """The props of Vue and Svelte components that another file passes. Each is renamed throughout its own file."""
    for path in (path for path in texts if path.endswith(COMPONENTS)):
        component, text = PurePosixPath(path).stem, texts[path]
        tag = "-?".join(re.findall(r"[A-Z][a-z0-9]*", component)) or re.escape(component)
        importers = [code for other, code in texts.items() if other != path and f"/{PurePosixPath(path).name}" in code]
        declarations = "\n".join(found[1] for pattern in PROP_LISTS for found in re.finditer(pattern, text))
        for name in dict.fromkeys(re.findall(r"""(?m)(?:^|[,;])\s*["']?(\w+)""", declarations)):
            attribute = re.sub(r"([A-Z])", r"-?\1", name)
            use = rf"(?si)<{tag}\s(?:[^<>]|=>)*?(?:(?<![\w@-]){attribute}=|(?<!=)\{{{name}\}})"
            if name not in ("class", "style") and any(re.search(use, code) for code in importers):
                renamed = re.sub(rf"(?:(?<![\w.-])|(?<=props\.)|(?<=this\.)){name}\b(?![=-])", f"{name}2", text)
                yield Seed("component's prop", name, {path: renamed}, {}, {})


def script_names(texts):
    """The functions and variables of a component that its markup spells. Each is renamed in the script alone."""
    for path in (path for path in texts if path.endswith(COMPONENTS)):
        text = texts[path]
        for script in re.findall(r"(?s)<script\b.*?</script>", text):
            markup = re.sub(r"(?s)<(script|style)\b.*?</\1>|<!--.*?-->", "", text)
            declared = (
                r"(?m)^(?:\t?(?:async )?(?:const|let|function) |    (?:async )?(?=\w+(?:\(.*\) \{|: function)))(\w+)"
            )
            for name in dict.fromkeys(re.findall(declared, script)):
                if re.search(rf"""(?:[@:][\w.-]+="|v-(?:if|model)="|\{{(?:\{{ |#if )?)!?{name}\b""", markup):
                    renamed = text.replace(script, re.sub(rf"\b{name}\b", f"{name}2", script))
                    yield Seed("script's name", name, {path: renamed}, {}, {})


def outcome(seed, edits, snapshot, index):
    moves = seed.moves if edits is seed.renamed else {}
    changed = {path: path for path in edits if path not in moves.values()} | moves
    checked = run_checks(snapshot, snapshot.with_texts(edits), changed, index)
    word = re.split(r"[/.]", re.sub(r"\.(?:html|j2)$", "", seed.name))[-1].lower()
    is_used_at_home = seed.kind == "script's name"
    findings = [finding for finding in checked.findings if (finding.path in edits) == is_used_at_home]
    quoted = [(found, (found.before + found.quote + found.after).lower()) for found in findings]
    severities = {found.severity for found, text in quoted if word in text or word in text.replace("-", "")}
    if severities:
        return min(severities)
    return "named" if any(word in omission.reason.lower() for omission in checked.unjudged) else "silent"


def score(root, each, show, cache):
    snapshot, counts = take_snapshot(root, Policy(), None), defaultdict(Counter)
    texts = {path: text for path in snapshot.paths if (text := snapshot.text_or_none(path)) and len(text) < 200_000}
    texts = {path: text for path, text in texts.items() if not re.search(r"(?:^|/)(?:lang|locale)/", path)}
    with closing(Index(root, cache)) as index:
        for find in (props, component_props, script_names, fields, settings, templates):
            seeds = list(find(texts))
            for number, seed in enumerate(random.Random(0).sample(seeds, min(each, len(seeds)))):
                edits = seed.removed if number % 2 and seed.removed else seed.renamed
                counts[seed.kind][result := outcome(seed, edits, snapshot, index)] += 1
                if show and result in ("named", "silent"):
                    print(
                        result,
                        root.name,
                        "rename" if edits is seed.renamed else "removal",
                        seed.name,
                        *edits,
                        flush=True,
                    )
    return counts


def replay(root, size, cache):
    counts = Counter()
    suffixes = (*(ending[1:] for ending in CODE + MARKUP), "properties", "prisma", "example")
    with closing(Index(root, cache)) as index, Repository(root) as repository:
        for commit in history(root, size, suffixes):
            old, new = (Snapshot(root, repository.tree(ref), Policy()) for ref in (f"{commit}^", commit))
            rows = git(root, "-c", "core.quotePath=off", "diff", "--name-status", "-M", f"{commit}^", commit)
            statuses = [line.split("\t") for line in rows.splitlines()]
            changed = {paths[-1]: None if status == "A" else paths[0] for status, *paths in statuses}
            checked = run_checks(old, new, changed, index)
            severities = {finding.severity for finding in checked.findings}
            counts.update(
                {"Commits": 1, "With errors": "error" in severities, "With warnings": "warning" in severities}
            )
            counts["With unjudged removals"] += bool(checked.unjudged)
            for found in checked.findings:
                print(f"{found.severity} {root.name} {commit[:10]} {found.path}:{found.start_line} {found.message}")
            print(f"{root.name}: {dict(counts)}", file=sys.stderr, flush=True)
    return {key: int(count) for key, count in counts.items()}


def row(counts):
    cells = {"Seeds": counts.total(), "Error": counts["error"], "Warning": counts["warning"]}
    caught = ratio(counts["error"] + counts["warning"], counts.total())
    return cells | {"Caught": caught, "Named as unjudged": counts["named"], "Silent": counts["silent"]}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("clones", nargs="+", type=Path)
    parser.add_argument("--each", type=int, default=10, help="how many seeds of each kind a clone gives at most")
    parser.add_argument("--show", action="store_true", help="print each seed that was not caught")
    parser.add_argument("--commits", type=int, help="judge this many real commits of each clone instead")
    options = parser.parse_args()
    if options.commits:
        with clean_home() as home:
            roots = [clone.resolve() for clone in options.clones]
            print_table({root.name: replay(root, options.commits, Path(home, "cache")) for root in roots})
        return
    by_clone, by_kind = defaultdict(Counter), defaultdict(Counter)
    for clone in options.clones:
        with clean_home() as home:
            for kind, counts in score(clone.resolve(), options.each, options.show, Path(home, "cache")).items():
                by_clone[clone.resolve().name] += counts
                by_kind[kind] += counts
    total = sum(by_kind.values(), Counter())
    print_table({title: row(counts) for title, counts in (by_clone | by_kind | {"all": total}).items()})


if __name__ == "__main__":
    main()
