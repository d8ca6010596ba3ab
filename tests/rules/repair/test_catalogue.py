import ast

import pytest

from rules.repair.catalogue.listing import edits_of
from rules.repair.edits import Patcher
from rules.repair.ranking import endless_loops, only_in_failing, suspicion
from rules.source.project import Project
from tests.support.programs import APRIORI, DBSCAN, TREE


def catalogue(source, **types):
    """The module's edits and their patcher. Each named variable holds these types, in whichever function."""
    project = Project({"main.py": source if isinstance(source, bytes) else source.encode()})
    module = project.module("main.py")
    seen = {(line, name): frozenset(held.split()) for name, held in types.items() for line in range(60)}
    return edits_of(module, seen), Patcher(project, [module])


def named_results(source, **types):
    edits, patcher = catalogue(source, **types)
    return [patcher.patch((edit,))["main.py"].decode() for edit in edits if edit.kind.named]


@pytest.mark.parametrize(
    ("source", "types", "expected"),
    [
        ("least = n * (s / 100)\n", {}, "least = round(n * (s / 100), 9)\n"),
        ("ok = count>least  # note\n", {}, "ok = count >= least  # note\n"),
        ("least = int(n * s / 100)\n", {}, "least = n * s / 100\n"),
        ("s = float('%.2f' % (c / n))\n", {}, "s = float('%.2f' % (c / n if n != 0 else 0))\n"),
        ("s = float('{:.2f}'.format(c / n))\n", {}, "s = c / n\n"),
        ("total = 1 + gain / info\n", {}, "total = 1 + (gain / info if info != 0 else 0)\n"),
        ("t = pd.read_csv(\n    name,\n)\n", {}, "header=None"),
        ("label = list(node.counts.keys())[0]\n", {}, "label = max(node.counts, key=node.counts.get)\n"),
        ("kept = []\nkept += item\n", {"kept": "list"}, "kept += [item]\n"),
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


@pytest.mark.parametrize("source", [APRIORI, TREE, DBSCAN])
def test_every_edit_changes_the_program_and_leaves_it_valid(source):
    edits, patcher = catalogue(source, rows="list", counts="dict", size="int", attributes="list")
    assert len(edits) > 100
    for edit in edits[::3]:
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
    assert only_in_failing([failing], [passing]) == [("m.py", 4)]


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
    assert not any(same in text for text in results for same in ("len(left) < len(left)", "k < k", "n < n"))


def test_a_name_directly_under_a_function_or_lambda_does_not_stop_the_catalogue():
    source = "@cache\ndef f(groups, most=5) -> dict:\n    del groups[-1]\n    return lambda: groups\n"
    assert any("if -1 in groups" in text or "if (-1) in groups" in text for text in named_results(source))
