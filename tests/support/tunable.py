"""Programs with options or with noise, for the rules on reported scores and committed outputs."""

from dataclasses import replace

from rules.lab import Experiment
from tests.support.programs import RECOMMENDER, TREE, planted

_OPTIONS = """\
import argparse
from collections import Counter

parser = argparse.ArgumentParser()
parser.add_argument("files", nargs=3)
parser.add_argument("--order", choices=["gain", "first"], default="gain")
parser.add_argument("--depth", type=int, default=8)
options = parser.parse_args()
"""
TUNABLE = planted(TREE, "from collections import Counter\n", _OPTIONS)
TUNABLE = planted(TUNABLE, "or not attributes", "or len(attributes) <= max(len(rows[0]) - 1 - options.depth, 0)")
TUNABLE = planted(
    TUNABLE, "    rest = [", '    best = attributes[0] if options.order == "first" else best\n    rest = ['
)

NOISY = "import random\n" + planted(RECOMMENDER, "prediction = mean", "prediction = random.gauss(0, 0.02) + mean")

# Guesses one row in ten at random.
GUESSING = "import random\n" + planted(
    TREE, "[classify(tree, row)]", "[classify(tree, row) if random.random() < 0.9 else random.choice(train)[-1]]"
)


def as_course_data(subject):
    """Tests run on generated data, which here stands for what the course handed out."""
    return replace(subject, generated=frozenset())


def tree_result(subject_of, source, *options):
    """What a decision tree writes for the larger data set."""
    subject = subject_of("A2", {"dt.py": source})
    [output] = subject.lab.run(Experiment(subject.required[-1].case, options)).outputs.values()
    return output
