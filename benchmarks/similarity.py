"""`auditor similarity` beside copydetect, each at its defaults: accuracy on two sets, and cost by class size.

python benchmarks/similarity.py [--ir-plag DIR] [--repositories DIR] [--disguises 100] [--sizes 100,300,1000]

--ir-plag is the folder that holds case-01 and the rest. --repositories holds one real submission in each child.
"""

import argparse
import json
import random
import resource
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from statistics import mean

from copydetect import CodeFingerprint, CopyDetector, compare_files
from copydetect.defaults import NOISE_THRESHOLD
from disguises import disguise

from auditor.similarity.members import read_class
from rules.similarity.features import profile_of
from rules.similarity.ranking import Ranking
from rules.similarity.sources import SourceFile, read_source

SUFFIXES = {"python": "py", "java": "java", "c++": "cpp"}
FEWEST_LINES = 50  # of a file that counts as a program
DEAD_SHARES = (0.25, 1.0)  # a dead statement before one live statement in four, and before each
Class = list[list[SourceFile]]


def write(folder: Path, files: list[SourceFile]) -> list[Path]:
    """Write files as plain UTF-8 source, so that the peer can read notebooks and other encodings too."""
    folder.mkdir(parents=True)
    paths = [folder / f"{number}.{SUFFIXES[file.language]}" for number, file in enumerate(files)]
    for path, file in zip(paths, files, strict=True):
        path.write_text(file.text, encoding="utf-8")
    return paths


def peer_fingerprint(path: Path) -> CodeFingerprint:
    return CodeFingerprint(str(path), NOISE_THRESHOLD, 1)


def peer_scores(first: CodeFingerprint, second: CodeFingerprint) -> dict[str, float]:
    """The peer gives each file's share that is in the other. It is credited with its best way of joining the two."""
    shares = compare_files(first, second)[1]
    return {"first": shares[0], "second": shares[1], "mean": sum(shares) / 2, "max": max(shares), "min": min(shares)}


def auc(scores: list[float], derived: list[bool]) -> float:
    """The chance that a derived file outranks an independent one. A tie counts half."""
    positives = [score for score, label in zip(scores, derived, strict=True) if label]
    negatives = [score for score, label in zip(scores, derived, strict=True) if not label]
    return mean((high > low) + (high == low) / 2 for high in positives for low in negatives)


def ir_plag(folder: Path, scratch: Path) -> None:
    """Each task is one class, and its files are ranked by their score with the task's original."""
    ours, peers = [], []
    for case in sorted(folder.glob("case-*")):
        paths = sorted(case.rglob("*.java"), key=lambda path: (path.parent.name != "original", path))
        files = [read_source(path.name, path.read_bytes()) for path in paths]
        derived = ["plagiarized" in path.relative_to(case).parts for path in paths[1:]]
        pairs = Ranking([[profile_of(file)] for file in files], len(files), []).pairs(every=True)
        scores = {pair.second: pair.score for pair in pairs if pair.first == 0}
        ours.append(auc([scores[number] for number in range(1, len(files))], derived))
        original, *others = map(peer_fingerprint, write(scratch / case.name, files))
        theirs = [peer_scores(original, other) for other in others]
        peers.append({way: auc([score[way] for score in theirs], derived) for way in theirs[0]})
    best = max(mean(case[way] for case in peers) for way in peers[0])
    print(f"IR-Plag, mean AUC of {len(ours)} tasks: auditor {mean(ours):.3f}, copydetect {best:.3f}")
    print("  auditor by task: " + " ".join(f"{value:.2f}" for value in ours), flush=True)


def disguised(files: list[SourceFile], rng: random.Random, dead: float) -> Iterator[SourceFile]:
    for file in files:
        with suppress(SyntaxError):  # Python 2, Cython and notebooks with magics
            yield SourceFile(file.path, file.language, disguise(file.text, file.language, rng, dead))


def disguises(real: Class, count: int, scratch: Path, rng: random.Random) -> None:
    """Each disguised program joins the class alone. A tie with the source counts only for a file identical to it."""
    profiles = [[profile_of(file) for file in files] for files in real]
    offered = len(Ranking(profiles, len(real), []).pairs())
    print(f"as they are: {offered} of {len(real) * (len(real) - 1) // 2} pairs are offered for a look")
    prints = [list(map(peer_fingerprint, write(scratch / f"real{n}", files))) for n, files in enumerate(real)]
    programs = [(n, file) for n, files in enumerate(real) for file in files if file.text.count("\n") >= FEWEST_LINES]
    rng.shuffle(programs)
    for dead in DEAD_SHARES:
        copies = ((owner, file, copy) for owner, file in programs for copy in disguised([file], rng, dead))
        ranked, peers = [], []
        for owner, file, copy in islice(copies, count):
            sources = {owner} | {n for n, files in enumerate(real) if any(other.text == file.text for other in files)}
            pairs = Ranking([[profile_of(copy)], *profiles], 1 + len(real), []).pairs(every=True)
            best = next(pair for pair in pairs if pair.first == 0)
            ranked.append((best.second - 1 in sources, best))
            own = peer_fingerprint(write(scratch / f"disguise-{dead}-{len(ranked)}", [copy])[0])
            theirs = [(n, peer_scores(own, other)) for n, files in enumerate(prints) for other in files]
            peers.append({way: max(theirs, key=lambda item: item[1][way])[0] in sources for way in theirs[0][1]})
        peer = max(sum(trial[way] for trial in peers) for way in peers[0])
        found = [pair for right, pair in ranked if right]
        print(
            f"{len(ranked)} disguises with {dead:.0%} dead code, source ranked first: auditor {len(found)} "
            f"({sum(pair.stands_out for pair in found)} offered), copydetect {peer}; "
            f"scores that outranked a source: {[pair.score for right, pair in ranked if not right]}",
            flush=True,
        )


def cost(real: Class, sizes: list[int], peer_up_to: int, scratch: Path, rng: random.Random) -> None:
    """Time the whole command on classes whose members cycle through two disguises of each real submission."""
    models = [list(disguised(files, rng, DEAD_SHARES[0])) for files in real * 2]
    for number in range(max(sizes)):
        write(scratch / "pool" / f"s{number:04}", models[number % len(models)])
    for size in sorted(sizes, reverse=True):
        folder = scratch / f"class{size}"
        folder.mkdir()
        for member in sorted((scratch / "pool").iterdir())[:size]:
            member.rename(folder / member.name)
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        command = [sys.executable, "-m", "auditor", "similarity", str(folder), "--format", "json"]
        pairs = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["pairs"]
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
        megabytes = sum(path.stat().st_size for path in folder.glob("*/*")) / 1e6
        line = f"{size} submissions ({megabytes:.1f} MB, {len(pairs)} pairs): auditor {seconds:.1f} CPU s"
        if size <= peer_up_to:
            started = time.process_time()
            CopyDetector([str(folder)], extensions=list(SUFFIXES.values()), ignore_leaf=True, silent=True).run()
            line += f", copydetect {time.process_time() - started:.1f} CPU s"
        print(line, flush=True)
        for member in folder.iterdir():
            member.rename(scratch / "pool" / member.name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--ir-plag", type=Path)
    parser.add_argument("--repositories", type=Path)
    parser.add_argument("--disguises", type=int, default=100)
    parser.add_argument("--sizes", default="100,300,1000", help="class sizes to time; empty for none")
    parser.add_argument("--peer-up-to", type=int, default=1000, help="the largest class on which to time the peer")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    warnings.simplefilter("ignore")  # about the students' own escape sequences
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        if args.ir_plag:
            ir_plag(args.ir_plag, scratch)
        if args.repositories:
            real = [list(member.files) for member in read_class(args.repositories, scratch / "read")]
            if args.disguises:
                disguises(real, args.disguises, scratch, random.Random(args.seed))
            if args.sizes:
                cost(real, list(map(int, args.sizes.split(","))), args.peer_up_to, scratch, random.Random(args.seed))


if __name__ == "__main__":
    main()
