"""What one decision costs in a large class, made of copies of one saved audit.

python benchmarks/decisions.py AUDIT_FOLDER [--size 300]
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from auditor.results.class_folder import ClassFolder
from auditor.results.decisions import Made
from reports.record.model import Override, dump_audit, load_audit

DECISIONS = 10


def cpu_seconds(action: Callable[[], object]) -> float:
    started = time.process_time()
    action()
    return time.process_time() - started


def decide(folder: ClassFolder, override: Override) -> None:
    made = Made.on(folder.record(override.submission), override)
    folder.refresh_after([folder.decisions.add([made], "ta")])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("audit", type=Path)
    parser.add_argument("--size", type=int, default=300)
    args = parser.parse_args()
    audit = load_audit(args.audit)
    marker = b"the submission's name"
    named = audit.submission.model_copy(update={"name": marker.decode()})
    saved = dump_audit(audit.model_copy(update={"submission": named}))
    with tempfile.TemporaryDirectory() as name:
        root, students = Path(name), [f"s{number:03}" for number in range(args.size)]
        for student in students:
            (root / student).mkdir()
            (root / student / "audit.json").write_bytes(saved.replace(marker, student.encode()))
        folder = ClassFolder.open(root)
        times = []
        for student in students[:DECISIONS]:
            appeal = Override(submission=student, finding=audit.findings[0].id, dismiss=True, reason="appeal")
            times.append(cpu_seconds(partial(decide, folder, appeal)))
        print(f"{args.size} records of {len(saved) >> 10} KiB, in CPU seconds")
        print(f"a decision, saved and rendered: median {statistics.median(times):.2f}, most {max(times):.2f}")
        print(f"the overview and the term's tables: {cpu_seconds(folder.write_overview):.1f}")


if __name__ == "__main__":
    main()
