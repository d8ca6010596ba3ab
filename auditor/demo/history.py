"""The sample's commits. `sample/` holds each file as first committed, and later commits are edits to it."""

import os
from dataclasses import dataclass
from pathlib import Path

from git import Git

_SAMPLE = Path(__file__).with_name("sample")


@dataclass(frozen=True)
class _Step:
    day: str
    subject: str
    added: tuple[str, ...] = ()
    edits: tuple[tuple[str, str, str], ...] = ()  # path, old text, new text


_STEPS = (
    _Step("2024-03-18", "Add Apriori", ("hw1/apriori.py",)),
    _Step(
        "2024-03-24",
        "Print itemsets without sorting",
        edits=(("hw1/apriori.py", '",".join(sorted(itemset, key=int))', '",".join(itemset)'),),
    ),
    _Step("2024-04-09", "Add the decision tree", ("hw2/dt.py", "hw2/README.md")),
    _Step(
        "2024-04-14",
        "Tidy up names",
        edits=(("hw2/dt.py", "        depth_limit = args.max_depth", "        depth_limti = args.max_depth"),),
    ),
    _Step("2024-05-07", "Add DBSCAN", ("hw3/clustering.py",)),
    _Step("2024-06-03", "Add the recommender", ("hw4/recommender.py", "hw4/README.md")),
)


def build_sample(folder: Path) -> bytes:
    """Make the repository, with the same commit ids everywhere. Returns it as a git bundle."""
    folder.mkdir()
    git = Git(folder)
    git.update_environment(GIT_CONFIG_GLOBAL=os.devnull, GIT_CONFIG_NOSYSTEM="1")
    git.init("--initial-branch=main")
    for step in _STEPS:
        for path in step.added:
            (folder / path).parent.mkdir(exist_ok=True)
            (folder / path).write_bytes((_SAMPLE / f"{path}.txt").read_bytes())
        for path, old, new in step.edits:
            (folder / path).write_bytes((folder / path).read_bytes().replace(old.encode(), new.encode()))
        stamp = {"NAME": "sample", "EMAIL": "sample@example.invalid", "DATE": f"{step.day}T21:00:00+09:00"}
        identity = {f"GIT_{role}_{key}": value for role in ("AUTHOR", "COMMITTER") for key, value in stamp.items()}
        git.add("--all")
        git.commit("--message", step.subject, env=identity)
    bundle = folder.with_suffix(".bundle")
    git.bundle("create", str(bundle), "HEAD", "main")
    return bundle.read_bytes()
