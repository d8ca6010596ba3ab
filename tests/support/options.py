"""A correct decision tree with options of its own, for tests to plant faults in."""

from dataclasses import replace

from rules.finding import Finding
from rules.rule import all_rules
from tests.support.programs import TREE, planted

_MAIN = """\
class Single:
    def fit(self, rows, attributes):
        self.tree = grow(rows, attributes)

    def predict(self, row):
        return classify(self.tree, row)


class Committee:
    def __init__(self, size):
        self.size = size

    def fit(self, rows, attributes):
        self.trees = [grow(rows[start :: self.size], attributes) for start in range(self.size)]

    def predict(self, row):
        votes = Counter(classify(tree, row) for tree in self.trees)
        return max(sorted(votes), key=votes.get)


def main():
    header, *train = read(args.train)
    test = read(args.test)[1:]
    learner = Single()
    if args.trees > 1:
        learner = Committee(args.trees)
    learner.fit(train, list(range(len(header) - 1)))
    with open(args.result, "w") as out:
        out.write("\\t".join(header) + "\\n")
        for row in test:
            out.write("\\t".join(row + [learner.predict(row)]) + "\\n")


parser = argparse.ArgumentParser()
parser.add_argument("train")
parser.add_argument("test")
parser.add_argument("result")
parser.add_argument("--trees", type=int, default=1)
args = parser.parse_args()
main()
"""
COMMITTEE = "import argparse\n" + TREE[: TREE.index("def main")].replace("import sys\n", "") + _MAIN
MISSPELT = planted(COMMITTEE, "learner = Committee", "laerner = Committee")


def with_option(declaration, old, new):
    """The correct program with one more option, and one passage changed to use it."""
    declared = f"parser.add_argument({declaration})\nargs = parser"
    return planted(planted(COMMITTEE, "args = parser", declared), old, new)


def after(subject, *rules):
    """The subject with the findings of the run rules with these ids added to its own."""
    for rule in (all_rules()[name] for name in rules):
        results = [result for logic in (rule.observe, rule.examine) if logic for result in logic(subject)]
        found = {result.id: result for result in results if isinstance(result, Finding)}
        subject = replace(subject, findings={**subject.findings, **found})
    return subject
