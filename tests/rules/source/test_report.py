"""How the findings of a module are joined, and how each gets its own fix."""

from rules.repair.fixes import fixed_files
from rules.rule import static_rule
from rules.source.project import Project
from rules.static import run_static

OPENING = "import sys\nname = sys.argv[1]\nopen(name)\n"


def fixes(rule, source):
    project = Project({"main.py": source.encode()})
    found = run_static(project, [static_rule(rule)])
    return [(one, fixed_files(project, one).get("main.py", b"").decode()) for one in found]


def test_findings_that_share_a_key_are_each_fixed_at_their_own_line():
    source = "a = b = [1]\nsorted(a)\nsorted(b)\nprint(a, b)\n"
    assert [fixed for _, fixed in fixes("discarded-result", source)] == [
        source.replace(f"sorted({name})", f"{name} = sorted({name})") for name in "ab"
    ]


def test_joined_findings_are_fixed_together():
    source = OPENING + "print(name.split('.')[0])\nprint(name.split('.')[0])\n"
    [(found, fixed)] = fixes("fragile-filename", source)
    assert [place.line for place in (found, *found.related)] == [4, 5]
    assert fixed == source.replace("split('.')", "rsplit('.', 1)")


def test_joined_findings_have_no_fix_if_one_of_them_has_none():
    [(found, fixed)] = fixes("fragile-filename", OPENING + "print(name.split('.')[0])\nprint(name.find('.'))\n")
    assert (len(found.related), fixed) == (1, "")


def test_the_position_that_a_loop_found_takes_the_place_of_its_variable():
    source = "best = -1\nfor at in range(3):\n    if a[at]:\n        best = at\nif best != -1:\n    a[at] = 0\n"
    [(_, fixed)] = fixes("last-turn-only", source)
    assert fixed == source.replace("a[at] = 0", "a[best] = 0")


def test_a_name_that_is_also_cut_by_position_gets_no_half_fix():
    [(_, fixed)] = fixes("fragile-filename", OPENING + "print(name.split('.')[0][5:])\n")
    assert fixed == ""
