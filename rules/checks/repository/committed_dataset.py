"""Megabytes of raw data in the repository."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator

from rules.checks.repository.committed_junk import litter
from rules.finding import Finding, Place
from rules.rule import Rule
from rules.source.file_names import looks_like_output
from rules.source.inventory import Item, gathered, inventory
from rules.source.project import Project

_LARGE = bytes(3 * 2**20)

RULE = Rule(
    id="committed-dataset",
    name="커밋된 원본 데이터",
    why="큰 데이터는 저장소를 받는 모든 사람이 함께 내려받아야 하고, 지워도 이력에 남는다. "
    "재배포를 금지하는 데이터도 있다.",
    remedy="데이터는 `.gitignore`에 적고, 받는 곳과 놓을 위치를 README에 적는다.",
    theme="hygiene",
    minutes=5,
    blocks_from=None,
    firing=({"data/ratings.npy": _LARGE},),
    silent=({"data/sample.txt": b"1\t20\t5\n" * 100}, {"predictions.npy": _LARGE}),
)


LEAST_FOLDER = 2 * 2**20
LEAST_FILE = 100 * 2**10
_PACKED = (".npy", ".npz", ".parquet", ".feather", ".arff", ".mat", ".jsonl", ".xlsx", ".sqlite")
_ARCHIVES = (".zip", ".gz", ".tgz", ".bz2", ".xz", ".7z")


@RULE.checks
def check(project: Project) -> Iterator[Finding]:
    folders: dict[str, list[Item]] = defaultdict(list)
    for item in project.derived(inventory):
        if item.size >= LEAST_FILE and _is_raw_data(item) and not litter(project, item.path):
            folders[posixpath.dirname(item.path) + "/"].append(item)
    large = {folder: items for folder, items in folders.items() if sum(i.size for i in items) >= LEAST_FOLDER}
    groups = {folder: [Place(i.path, note="원본 데이터") for i in items] for folder, items in large.items()}
    total = _mib(sum(item.size for items in large.values() for item in items))
    return gathered(
        project, RULE.id, "note", "큰 원본 데이터 파일 {count}개가 커밋되어 있다", groups, f"모두 합해 {total}다."
    )


def _is_raw_data(item: Item) -> bool:
    name = item.path.lower()
    if looks_like_output(name):
        return False
    if name.endswith(_PACKED) or (name.endswith(_ARCHIVES) and "data" in name):
        return True
    rows = item.head.splitlines()[1:-1]
    if b"\0" in item.head or not rows:
        return False
    return name.endswith((".csv", ".tsv")) or all(re.fullmatch(rb"[\d\s.,;:|eE+-]*", row) for row in rows)


def _mib(size: int) -> str:
    return f"{size / 2**20:.1f} MiB"
