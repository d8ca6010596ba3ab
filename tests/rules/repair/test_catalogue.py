import ast

import pytest

from rules.repair.catalogue.listing import edits_of
from rules.repair.catalogue.missing import MISSING
from rules.repair.catalogue.recursion import NARROW_BASE_CASE
from rules.repair.edits import Patcher
from rules.repair.ranking import endless_loops, suspicion
from rules.source.project import Project
from tests.support.programs import APRIORI, DBSCAN, TREE


def catalogue(source, samples="", **types):
    """The module's edits and their patcher. Each named variable holds these types, in whichever function."""
    project = Project({"main.py": source if isinstance(source, bytes) else source.encode()})
    module = project.module("main.py")
    seen = {(line, name): frozenset(held.split()) for name, held in types.items() for line in range(60)}
    return edits_of(module, seen, samples), Patcher(project, [module])


def named_results(source, **types):
    edits, patcher = catalogue(source, **types)
    return [patcher.patch((edit,))["main.py"].decode() for edit in edits if edit.kind.named]


@pytest.mark.parametrize(
    ("source", "types", "expected"),
    [
        ("least = n * (s / 100)\n", {}, "least = round(n * (s / 100), 9)\n"),
        ("ok = count>least  # note\n", {}, "ok = count>=least  # note\n"),
        ("least = int(n * s / 100)\n", {}, "least = n * s / 100\n"),
        ("s = float('%.2f' % (c / n))\n", {}, "s = float('%.2f' % (c / n if n != 0 else 0))\n"),
        ("s = float('{:.2f}'.format(c / n))\n", {}, "s = c / n\n"),
        ("total = 1 + gain / info\n", {}, "total = 1 + (gain / info if info != 0 else 0)\n"),
        ("t = pd.read_csv(\n    name,\n)\n", {}, "header=None"),
        ("label = list(node.counts.keys())[0]\n", {}, "label = max(node.counts, key=node.counts.get)\n"),
        ("kept = []\nkept += item\n", {"kept": "list"}, "kept += [item]\n"),
        ("top, at = 0, None\nfor x in xs:\n  if top < x:\n    top = x\n", {}, 'top, at = float("-inf"), None\n'),
        ("groups.pop(NOISE)\n", {}, "groups.pop(NOISE, None)\n"),
        ("for i in range(n):\n\tuse(found[i])\n", {}, "range(min(n, len(found)))"),
        ("for p in ps:\n  if mark[p] == 0:\n    mark[p] = -1\n", {}, "if mark[p] in (0, -1):"),
        ("for p in ps:\n  if not seen[p]:\n    p.kind = NOISE\n", {}, "if not seen[p] or p.kind == NOISE:"),
        ("if a:\n  q.c = k\nif b:\n  q.c = k\n  out.append(q)\n", {}, "if a:\n  q.c = k\n  out.append(q)\nif b"),
        (
            "cols = [[x[i] for x in f.readlines()] for i in ids]\n",
            {},
            "content = f.readlines()\ncols = [[x[i] for x in content]",
        ),
        ("for row in rows:\n  key = row[0]\nseen.add(key)\nend()\n", {}, "  seen.add(key)\nend()"),
        ("def f(xs):\n    return xs.sort()\n", {}, "    xs.sort()\n    return xs\n"),
        ("same = set(a) == b\na = 1\n", {"a": "str tuple"}, "set([a] if isinstance(a, str) else a)"),
        ("def f(xs):\n for x in xs:\n  if x:\n   return 1\n  else:\n   return 0\n", {}, "   continue\n return 0\n"),
        (
            "def grow(rows):\n    if pure(rows):\n        return Leaf(rows[0][-1])\n    return grow(rows[1:])\n",
            {"rows": "list"},
            "== 1:\n        return Leaf(max([row[-1] for row in rows], key=[row[-1] for row in rows].count))\n",
        ),
    ],
)
def test_an_idiom_mends_its_mistake(source, types, expected):
    assert any(expected in result for result in named_results(source, **types))


@pytest.mark.parametrize(
    ("faulty", "mended", "types"),
    [
        ("n = 5\nn ^= n - 1\n", "n = 5\nn &= n - 1\n", {"n": "int"}),
        ("ok = a and b and c\n", "ok = a or b or c\n", {}),
        ("ok = word in row[0]\n", "ok = word == row[0]\n", {}),
        ("mid = low + high / 2\n", "mid = (low + high) / 2\n", {}),
        ("mid = (low + high) / 2\n", "mid = low + (high / 2)\n", {}),
        ("a = 1.5\ngap = a - 2\n", "a = 1.5\ngap = abs(a - 2)\n", {"a": "float"}),
        ("n = sum(x for x in xs)\n", "n = sum(set((x for x in xs)))\n", {}),
        ("k = 1\nxs = []\nuse(xs)\n", "k = 1\nxs = []\nuse(xs[:k])\n", {"k": "int", "xs": "list"}),
        ("a = b = ''\nok = a == b\n", "a = b = ''\nok = set(a) == set(b)\n", {"a": "str", "b": "str"}),
        ("odd = (1, 2, 3)\n", "odd = (1, 3)\n", {}),
        ("day, month = text.split()\n", "month, day = text.split()\n", {}),
        ("rows = []\nshare = hits / 10\n", "rows = []\nshare = hits / len(rows)\n", {"rows": "list"}),
        ("name = sys.argv[1]\nleast = 2\n", "name = sys.argv[1]\nleast = float(sys.argv[2])\n", {}),
        ("cells = line.split(',')\n", "cells = line.split('\\t')\n", {}),
        ("text = f'{a:.1f}'\n", "text = f'{a:.2f}'\n", {}),
        ("out = open(name, 'a')\n", "out = open(name, 'w')\n", {}),
        ("best = max(n for n in ns)\n", "best = max((n for n in ns), key=abs)\n", {}),
        ("for i, x in enumerate(xs):\n  use(i)\n", "for i, x in enumerate(xs, 1):\n  use(i)\n", {}),
        ("ys = [x for x in xs]\n", "ys = [x for x in xs if x > 0]\n", {"x": "int"}),
        ("ys = [x for x in xs if x > 0]\n", "ys = [x for x in xs]\n", {}),
        (
            "def f(n, xs):\n  if n < 0:\n    g()\n",
            "def f(n, xs):\n  if n < 0 or len(xs) == 0:\n    g()\n",
            {"xs": "list"},
        ),
        (
            "for a in xs:\n  for b in ys:\n    g(a)\n",
            "for a in xs:\n  for b in ys:\n    if b == a:\n      g(a)\n",
            {"a": "int", "b": "int"},
        ),
        (
            "def f(x):\n  if x:\n    return True\n  return False\n",
            "def f(x):\n  if x:\n    return False\n  return True\n",
            {},
        ),
        ("a = b = 1\nc = (a - b) / a\n", "a = b = 1\nc = (b - a) / b\n", {"a": "int", "b": "int"}),
        ("for x in xs:\n  n += x\n", "n = 0\nfor x in xs:\n  n += x\n", {}),
        ("if n > 9:\n  n -= 9\n", "while n > 9:\n  n -= 9\n", {}),
        ("if a:\n  f()\nif b:\n  g()\n", "if a:\n  f()\nelif b:\n  g()\n", {}),
        ("f()\nfor x in xs:\n  g(x)\n", "f()\n", {}),
        ("n = 1\nname = 'a' + n\n", "n = 1\nname = 'a' + str(n)\n", {"n": "int"}),
        ("t = []\nf(t[0], 9)\n", "t = []\nf(t[0], len(t[0]))\n", {"t": "list", "t[]": "list"}),
        ("ok = 0 < n < 9\n", "ok = 0 < n\n", {}),
        ("a = b = 1\nc = abs(a)\n", "a = b = 1\nc = a % b\n", {"a": "int", "b": "int"}),
        ("class A:\n def f(self, x):\n  self.y = x.y\n", "class A:\n def f(self, x):\n  self.y = self.y\n", {}),
        ("import numpy\nm = a.mean()\n", "import numpy\nm = a.mean(axis=0)\n", {}),
        ("import numpy\nm = a.sum(axis=1)\n", "import numpy\nm = a.sum(axis=1, keepdims=True)\n", {}),
        ("a = b = 0\nc = a - b\n", "a = b = 0\nc = a - b[:, None]\n", {"a": "ndarray", "b": "ndarray"}),
        ("def f(a):\n  old = a\n", "def f(a):\n  old = a.copy()\n", {"a": "ndarray"}),
        ("def f(a):\n  a -= 1\n", "def f(a):\n  a = a - 1\n", {"a": "ndarray"}),
        ("def f(t, s):\n  t['x'] = s\n", "def f(t, s):\n  t['x'] = s.values\n", {"s": "Series"}),
        ("t = t.sort_values('x')\n", "t = t.sort_values('x').reset_index(drop=True)\n", {}),
    ],
)
def test_a_general_edit_reaches_a_slip(faulty, mended, types):
    edits, patcher = catalogue(faulty, **types)
    assert mended in [patcher.text((edit,), "main.py") for edit in edits]


def test_only_a_test_that_keeps_a_function_from_calling_itself_is_widened_as_its_stop():
    source = (
        "def grow(rows):\n"
        "    if len(rows) == 0:\n"
        "        if quiet:\n"
        "            leaf = 0\n"
        "        else:\n"
        "            leaf = 1\n"
        "        return leaf\n"
        "    return grow(rows[1:])\n"
    )
    widened = [edit for edit in catalogue(source, rows="list")[0] if edit.kind == NARROW_BASE_CASE]
    assert {edit.lines for edit in widened} == {(2,)} and "len(rows) <= 1" in [edit.new for edit in widened]


def test_an_early_return_may_be_dropped_but_not_a_functions_last():
    edits, _ = catalogue("def f(x):\n    if x:\n        g()\n        return 1\n    return 2\n")
    dropped = {edit.old for edit in edits if edit.kind.removes_code and not edit.new}
    assert "return 1" in dropped and "return 2" not in dropped


def test_no_edit_makes_a_statement_change_only_a_copy():
    edits, patcher = catalogue("xs = []\nxs.append(1)\nuse(xs)\n", xs="list")
    results = [patcher.text((edit,), "main.py") for edit in edits]
    assert any("use(xs[1:])" in text for text in results) and not any("[1:].append" in text for text in results)


def test_a_misspelt_string_gets_one_character_from_the_public_cases_and_never_more():
    edits, _ = catalogue("names = ['Jupyter']\n", samples="Mars Jupiter\0Neptune")
    assert "'Jupiter'" in [edit.new for edit in edits] and not any("Neptune" in edit.new for edit in edits)


@pytest.mark.parametrize(
    ("source", "types", "lost"),
    [
        (
            "kept = []\nfor x in range(9):\n  y = g(x)\nuse(kept)\n",
            {"kept": "list", "x": "int", "y": "int"},
            "kept.append(y)",
        ),
        ("i = 0\nwhile i < 9:\n  use(i)\n", {"i": "int"}, "i += 1"),
        ("def save(rows):\n  use(rows)\nrows = load()\n", {}, "save(rows)"),
    ],
)
def test_the_likeliest_missing_statement_uses_what_the_program_leaves_unused(source, types, lost):
    added = [edit for edit in catalogue(source, **types)[0] if edit.kind.reason == MISSING.reason]
    assert max(added, key=lambda edit: edit.kind.prior).new == lost


@pytest.mark.parametrize("source", [APRIORI, TREE, DBSCAN])
def test_every_edit_changes_the_program_and_leaves_it_valid(source):
    edits, patcher = catalogue(source, rows="list", counts="dict", size="int", attributes="list")
    assert len(edits) > 100
    for edit in edits[::15]:
        patched = patcher.patch((edit,))["main.py"].decode()
        assert patched != source
        ast.parse(patched)


def test_a_patch_keeps_the_files_encoding_and_line_ends_and_edits_nest():
    source = "# 최소 지지도\r\nname = '합'; ok = count > int(n * s)\r\n".encode("cp949")
    edits, patcher = catalogue(source)
    chain = tuple(next(edit for edit in edits if edit.new == new) for new in ("count >= int(n * s)", "n * s"))
    assert not chain[0].overlaps(chain[1])
    assert patcher.patch(chain)["main.py"] == source.replace(b"> int(n * s)", b">= n * s")


def test_python_2_is_edited_too():
    assert "print 'done'\nshare = 1.0 * a / b\n" in named_results("print 'done'\nshare = a / b\n")


def test_a_patched_line_is_traced_to_the_original():
    edits, patcher = catalogue("def f(xs):\n    a = 1\n    return xs[0]\n", xs="list")
    guard = next(edit for edit in edits if edit.lines == (2,) and edit.new.startswith("if len(xs)"))
    assert [patcher.original_line((guard,), "main.py", line) for line in range(1, 6)] == [1, 2, 2, 2, 3]


def test_lines_rank_by_coverage_and_by_the_source_of_the_bad_value():
    source = "size = 0\nname = 'x'\nif name:\n    flag = 1\nprint(name)\nshare = 1 / size\n"
    module = Project({"m.py": source.encode()}).module("m.py")
    failing, passing = ({("m.py", line) for line in lines} for lines in (range(1, 7), (1, 2, 3, 5, 6)))
    scores = suspicion([module], [failing], [passing], [("m.py", 6)], prints=False)
    assert [line for _, line in sorted(scores, key=scores.get, reverse=True)][:3] == [6, 1, 4]
    assert ("m.py", 5) not in scores


def test_a_test_whose_jump_was_not_taken_is_a_source_of_the_crash_after_it():
    source = "for n in sizes:\n    if n < 0:\n        continue\n    other = 2\n    share = 1 / n\n"
    module = Project({"m.py": source.encode()}).module("m.py")
    scores = suspicion([module], [{("m.py", line) for line in (1, 2, 4, 5)}], [], [("m.py", 5)], prints=False)
    assert scores["m.py", 2] > 1 > scores["m.py", 4]


def test_a_test_with_a_branch_that_no_run_takes_ranks_above_one_without():
    module = Project({"m.py": b"if a:\n    x = 1\nif b:\n    x = 2\n"}).module("m.py")
    scores = suspicion([module], [{("m.py", line) for line in (1, 2, 3)}], [], [], prints=False)
    assert scores["m.py", 3] > scores["m.py", 1]


def test_only_a_loop_that_was_entered_and_never_left_is_taken_for_endless():
    source = "while a:\n    a -= 1\nwhile b:\n    while c:\n        c -= 1\n    b += 1\ndone()\n"
    module = Project({"m.py": source.encode()}).module("m.py")
    assert endless_loops([module], {("m.py", line) for line in range(1, 7)}) == [("m.py", 3)]


def test_no_edit_compares_a_value_with_itself():
    edits, patcher = catalogue("def f(left, k, n):\n    return len(left) < 3 or k < n\n", left="list", k="int", n="int")
    results = [patcher.patch((edit,))["main.py"].decode() for edit in edits]
    assert any("len(left) < 2" in text for text in results)
    assert not any(
        same in text for text in results for same in ("return len(left) < len(left) or", "or k < k\n", "or n < n\n")
    )


@pytest.mark.parametrize(
    ("source", "idle", "plain"),
    [
        ("ok = n >= 8 and n <= 8\n", "n >= 8 and n >= 8", "ok = n >= 8\n"),
        ("x = y = 1\nz = 2 + abs(x - y)\n", "(y - y)", "z = 2\n"),
        ("odd = (1, 2, 3, 5)\n", "(1, 3, 3, 5)", "(1, 3, 5)"),
    ],
)
def test_a_part_is_dropped_and_never_made_to_cancel_or_repeat_its_neighbour(source, idle, plain):
    edits, patcher = catalogue(source, x="int", y="int")
    results = [patcher.text((edit,), "main.py") for edit in edits]
    assert any(plain in text for text in results) and not any(idle in text for text in results)


def test_a_name_directly_under_a_function_or_lambda_does_not_stop_the_catalogue():
    source = "@cache\ndef f(groups, most=5) -> dict:\n    del groups[-1]\n    return lambda: groups\n"
    assert any("if -1 in groups" in text or "if (-1) in groups" in text for text in named_results(source))
