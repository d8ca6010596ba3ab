from textwrap import dedent

import pytest

from rules.checks.randomness.set_order import RULE
from rules.repair.fixes import fixed_files
from rules.source.project import Project
from rules.static import run_static

START = 'words = open("in.txt").read().split()\nout = open("out.txt", "w")\n'


def project_of(source, **others):
    files = {"main.py": START + dedent(source), **{f"{name}.py": dedent(text) for name, text in others.items()}}
    return Project({path: text.encode() for path, text in files.items()})


def keys(source, **others):
    return [found.key for found in run_static(project_of(source, **others), [RULE])]


REACHES_OUTPUT = {
    "formatted set": 'out.write("%s" % set(words))',
    "f-string": 'out.write(f"{frozenset(words)}")',
    "set of tuples": "for pair in set(zip(words, range(9))):\n    out.write(pair[0])",
    "through a list": "rows = []\nfor w in set(words):\n    rows.append(w)\nout.writelines(rows)",
    "through a dict": "seen = {}\nfor w in set(words):\n    seen[w] = 1\nfor w in seen:\n    out.write(w)",
    "through a string": 'text = ""\nfor w in set(words):\n    text += w\nout.write(text)',
    "through a generator": "def each(s):\n    for w in s:\n        yield w\nout.write(' '.join(each(set(words))))",
    "written by a helper": "def put(w):\n    out.write(w)\nfor w in set(words):\n    put(w)",
    "sorted lines of unsorted text": "for line in sorted(','.join(set(w)) for w in words):\n    out.write(line)",
    "by position": "names = list(set(words))\nfor i in range(len(names)):\n    out.write(names[i])",
    "ints in the order of strings": "out.write(str(set(map(int, set(words)))))",
    "filled by a callee": "def fill(s):\n    s.update(words)\nseen = set()\nfill(seen)\nout.write(''.join(seen))",
    "an attribute": """
        class Bag:
            def __init__(self):
                self.items = set()
            def save(self):
                out.write(" ".join(self.items))
        bag = Bag()
        bag.items |= set(words)
        bag.save()
        """,
}
STABLE = {
    "ints": "out.write(str({int(w) for w in words}))",
    "converted in place": "for i in range(len(words)):\n    words[i] = int(words[i])\nout.write(str(set(words)))",
    "converted through an alias": """
        rows = [w.split(",") for w in words]
        for row in rows:
            for i in range(len(row)):
                row[i] = int(row[i])
        out.write(str(set(rows[0])))
        """,
    "sorted after rebinding": "s = set(words)\ns = sorted(s)\nout.write(' '.join(s))",
    "sorted later": "rows = []\nfor w in set(words):\n    rows.append(w)\nfor w in sorted(rows):\n    out.write(w)",
    "looked up only": "n = {w: words.count(w) for w in set(words)}\nfor w in words:\n    out.write(str(n[w]))",
    "a constant for each": "for w in set(words):\n    out.write('*')",
    "a file for each": "for w in set(words):\n    with open(w, 'w') as f:\n        f.write(w)",
    "a list for each": "d = {w: [] for w in words}\nfor w in set(words):\n    d[w].append(w)\nout.write(str(d))",
    "only the best value": "print(max(set(words)))\nprint(max(words.count(w) for w in set(words)))",
    "a second criterion": "print(max(set(words), key=lambda w: (words.count(w), w)))",
    "its own hash": "class P:\n    def __hash__(self):\n        return 1\nfor p in {P(), P()}:\n    out.write(p.name)",
    "unknown elements": "import somewhere\nout.write(str(set(somewhere.load())))",
    "python 2": "print 'start'\nout.write(','.join(set(words)))",
}


@pytest.mark.parametrize("source", REACHES_OUTPUT.values(), ids=REACHES_OUTPUT)
def test_order_is_followed_to_the_output(source):
    assert keys(source) == ["output"]


@pytest.mark.parametrize("source", STABLE.values(), ids=STABLE)
def test_stable_order_is_not_reported(source):
    assert keys(source) == []


def test_a_running_best_is_a_tie_break():
    source = """
        best, most = None, 0
        for label in list(set(words)):
            if words.count(label) > most:
                best, most = label, words.count(label)
        """
    assert keys(source) == ["tie"]


def test_a_set_is_followed_into_another_module():
    writer = "def save(out, items):\n    out.write(','.join(items))"
    (found,) = run_static(project_of("from writer import save\nsave(out, set(words))", writer=writer), [RULE])
    assert (found.path, found.line) == ("writer.py", 2)


def test_a_column_of_unknown_type_is_only_suspected():
    source = "import pandas as pd\ny = list(pd.read_csv('t')['y'])\nprint(max(set(y), key=y.count))"
    assert [found.basis for found in run_static(project_of(source), [RULE])] == ["suspected"]


def test_a_set_of_sets_is_sorted_by_its_sorted_members():
    project = project_of("for group in {frozenset(w) for w in words}:\n    out.write(','.join(group))")
    (found,) = run_static(project, [RULE])
    fixed = fixed_files(project, found)["main.py"]
    assert b"for w in words}, key=sorted)" in fixed
    assert b"join(sorted(group))" in fixed
    assert run_static(Project({"main.py": fixed}), [RULE]) == []


def test_no_fix_changes_how_a_set_is_printed():
    project = project_of("out.write(str(set(words)))")
    assert fixed_files(project, run_static(project, [RULE])[0]) == {}


def test_recursive_structures_and_long_sums_settle():
    long_sum = " + ".join(["'a'"] * 400)
    source = f"def nest(x):\n    return [nest((x, x)), x]\nout.write(str(nest(set(words))))\nprint({long_sum})"
    assert keys(source) == ["output"]
