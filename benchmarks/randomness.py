"""Holds the catalogue of randomness against the real libraries.

    PYTHONPATH=. python benchmarks/randomness.py [--only PREFIX...] [--saved FILE]

Run it with a Python that has the libraries of `randomness_calls.py`. Every call is run twice after each way of seeding,
with all other generators scrambled, and the same code is given to the rule `unseeded-rng`. The rule must speak exactly
when the two results differ. The calls come from the libraries' own signatures, so an entry that the catalogue lacks
shows as missed. The exit status is 1 if anything is false, missed, or in the catalogue and never seen to draw.
"""

import argparse
import json
import random
import sys
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import redirect_stderr, redirect_stdout
from itertools import count
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
import torch
from randomness_calls import IMPORTS, NAMES, SEEDERS, WITNESSES, calls, numbers

from rules.checks.randomness.unseeded_rng import RULE
from rules.finding import Finding
from rules.source.project import Project
from rules.source.randomness import catalogue
from rules.static import run_static

SEEDINGS = ["", "random.seed(0)", "numpy.random.seed(0)", "torch.manual_seed(0)"]
DEEP_SEEDINGS = ["tensorflow.random.set_seed(0)", "keras.utils.set_random_seed(0)"]
# The rule is silent on these on purpose.
LET_PASS = {
    "scipy.sparse.linalg.eigs": "only the signs of the vectors differ",
    "scipy.sparse.linalg.eigsh": "only the signs of the vectors differ",
    "sklearn.manifold.LocallyLinearEmbedding": "only the signs of the vectors differ",
    "tensorflow.keras.utils.set_random_seed": "it seeds PyTorch if that is the backend",
    "transformers.set_seed": "a function of this name is taken to seed everything",
}
ONLY_IN_OLDER_VERSIONS = {"keras.fit"}  # try it with `--only keras.fit` beside Keras 3.10
TRIES = 4  # a call with few possible results may repeat by chance
SCRAMBLES = count(1)


def run(seeding: str, code: str) -> np.ndarray:
    """The numbers in a call's result, as in a new process in which only `seeding` fixes anything."""
    scramble = next(SCRAMBLES)
    if "keras" in code or "tensorflow" in code:
        keras.backend.clear_session(free_memory=False)
        tf.random.set_seed(None)
    random.seed(scramble)
    np.random.seed(scramble)
    torch.default_generator.manual_seed(scramble)
    with redirect_stdout(None), redirect_stderr(None):
        exec(seeding, NAMES)
        return np.array(list(numbers(eval(code, NAMES))), dtype=float)


def varies(seeding: str, code: str) -> bool:
    """Whether results differ by more than a solver's tolerance."""
    first = run(seeding, code)
    others = (run(seeding, code) for _ in range(TRIES - 1))
    return any(o.shape != first.shape or not np.allclose(o, first, 1e-3, 1e-3, equal_nan=True) for o in others)


def behaviour(code: str, seedings: list[str]) -> dict[str, bool] | str:
    """Whether a call varies after each seeding, or the error that it ends with."""
    try:
        return {seeding: varies(seeding, code) for seeding in seedings} if varies("", code) else {"": False}
    except Exception as error:
        return f"{type(error).__name__}: {error}".partition("\n")[0][:100]


def said(seeding: str, code: str) -> str:
    """The basis of the rule's finding, or nothing."""
    source = f"{IMPORTS}\n{seeding}\nresult = {code}\nprint(result)\n"
    results = run_static(Project({"main.py": source.encode()}), [RULE])
    return next((result.basis for result in results if isinstance(result, Finding)), "")


def experiments() -> Iterator[tuple[str, str, list[str]]]:
    """Each as the name that it is about, its code, and the seedings to try."""
    for name, code in calls():
        yield name, code, SEEDINGS + DEEP_SEEDINGS if name.startswith(("keras.", "tensorflow.")) else SEEDINGS
    for seeder in SEEDERS:
        yield from ((seeder.partition("(")[0], code, [seeder]) for code in WITNESSES)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", nargs="+", default=[""], metavar="PREFIX", help="such as sklearn.cluster")
    parser.add_argument("--saved", type=Path, help="keeps what was measured, so that a rerun only reads the catalogue")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    saved = json.loads(args.saved.read_text()) if args.saved and args.saved.exists() else {}
    tally: Counter[str] = Counter()
    drawing = set()
    for name, code, seedings in (each for each in experiments() if each[0].startswith(tuple(args.only))):
        key = f"{seedings[-1]}; {code}"
        seen = saved[key] = saved.get(key) or behaviour(code, seedings)
        if isinstance(seen, str):
            tally["not callable"] += 1
            print(f"not callable: {code}: {seen}", file=sys.stderr)
            continue
        verdicts = {seeding: (differs, said(seeding, code)) for seeding, differs in seen.items()}
        if (False, "read") in verdicts.values():
            verdict = "false"
        elif (True, "") in verdicts.values():
            verdict = "let pass" if name in LET_PASS else "missed"
        else:
            verdict = "agrees"
        tally[verdict] += 1
        if verdict in ("false", "missed"):
            cures = [seeding or "nothing needed" for seeding, differs in seen.items() if not differs]
            print(f"{verdict}: {code}: repeats after {', '.join(cures) or 'no global seed'}", flush=True)
        if any(seen.values()):
            drawing.add(catalogue.short_name(name))
    if args.saved:
        args.saved.write_text(json.dumps(saved, indent=0))
    unproven = sorted(catalogue.DRAWS.keys() - drawing - ONLY_IN_OLDER_VERSIONS) if args.only == [""] else []
    print(f"never seen to draw: {' '.join(unproven) or 'none'} (of {len(catalogue.DRAWS)} entries)")
    print(", ".join(f"{verdict} {number}" for verdict, number in sorted(tally.items())))
    return int(bool(tally["false"] or tally["missed"] or unproven))


if __name__ == "__main__":
    sys.exit(main())
