"""Reading, renaming, aligning and writing, in each language. Nothing is run."""

import pytest

from rules.repair.donors.alignment import Alignment
from rules.repair.donors.drafts import Draft, choices
from rules.repair.donors.naming import nearest, renamed
from rules.repair.donors.outline import outline
from rules.repair.donors.writing import arranged, written

AWKWARD = {
    "python": '''\
# 합계 과제
import math as m
LIMIT = 3  # 한도
class Box:
\tdef put(self, item): self.item = item; return self
@cached
def f(a, b=1, *rest):
    """Doc."""
    for i, (j, k) in a:  # pairs
        if a: x = 1; y = 2
        elif b not in (1,  # one
                       2):

            # nothing yet
            print(f"값 {x:>3}\\n")
        else: pass
    try:
        with open(a) as g: g.read(key=lambda u: u)
    except OSError: pass
if __name__ == "__main__":
    f(1)''',
    "c++": """\
#include <cstdio>
#define N 3
struct S { int a; };
template <class T> int A::f(int &a, int b[])
{
    int x = 1, *y; /* 둘 */
    for (int i = 0; i < N; i++) if (a) x++; else if (b) { s->a = 'c'; } else { puts("a \\n"); }
    do { x--; } while (x);
    switch (x) { case 1: x++; break; default: ; }
    { auto g = [](int v) { return v; }; }
}
""",
    "java": """\
import java.util.*;
class A {
  int q;
  A() { q = 1; }
  int f(int a) {
    for (int v : w) if (a > 1) a++; else if (b) { this.q = s.size(); }
    else { String z = "a"; } // 끝
    switch (a) { case 1: a++; break; }
    try { g(); } catch (Exception e) { } finally { }
    return a;
  }
}
""",
}


def drafts(student, donor, language="python"):
    """Return the texts that a donor suggests, the likeliest first, and the text with all of its changes."""
    start = Draft({"a": student}, language)
    function = next(each for each in start.outline.functions if each.name)
    [(other, _)] = nearest(function, [outline({"b": donor}, language)], 1)
    alignment = Alignment(function, other, renamed(other, function, start.outline))
    made = (start.changed(*choice) for choice in choices({alignment: 1}, 3, lambda change: True))
    whole = start.changed(alignment, alignment.changes)
    return [draft.sources["a"] for draft in made if draft], whole and whole.sources["a"]


@pytest.mark.parametrize("language", AWKWARD)
def test_without_changes_every_character_stays(language):
    functions = outline({"a": AWKWARD[language]}, language).functions
    assert "f" in [function.name for function in functions] and len(functions) >= 2
    for function in functions:
        assert written(arranged(Alignment(function, function, {}), ()), function, language) == AWKWARD[language]


def test_a_python_donor_arrives_in_the_students_names_and_layout_without_its_comments():
    student = "def best(xs):\n\ttop=xs[0]  # mine\n\tfor x in xs:\n\t\tif x<top:\n\t\t\ttop=x\n\t\treturn top\n"
    donor = '''\
def best(kims_list):
    """By Kim."""
    if not kims_list:  # Kim's guard
        return None
    winner = kims_list[0]
    for entry in kims_list:
        if (entry > # bigger
                winner): winner = entry
    return winner
'''
    some, whole = drafts(student, donor)
    assert whole == (
        "def best(xs):\n\tif not xs:\n\t\treturn None\n\ttop=xs[0]  # mine\n\tfor x in xs:\n"
        "\t\tif (x>top):\n\t\t\ttop=x\n\treturn top\n"
    )
    assert student.replace("\t\treturn", "\treturn") in some
    assert not [text for text in some for word in ("im", "winner", "entry", "bigger") if word in text]


def test_a_c_donor_brings_braces_where_a_body_grows():
    student = "int sum(int *v, int n) {\n  int s = 0;\n  for (int i = 0; i < n; i++)\n    s += v[i];\n  return s;\n}\n"
    donor = """int sum(int a[], int len)
{
    int total = 0;
    for (int k = 0; k < len; k++)
    {
        if (a[k] < 0) continue; // 음수
        total += a[k];
    }
    return total;
}"""
    assert drafts(student, donor, "c")[1] == (
        "int sum(int *v, int n) {\n  int s = 0;\n  for (int i = 0; i < n; i++) {\n    if (v[i] < 0) {\n"
        "      continue;\n    }\n    s += v[i];\n  }\n  return s;\n}\n"
    )


def test_a_java_donor_wraps_a_statement_and_uses_the_students_field():
    frame = "class A {{\n  int {0};\n  void add(int {1}) {{\n{2}\n  }}\n}}\n"
    student = frame.format("sum", "v", "    this.sum += Math.abs(v);")
    donor = frame.format("leesTotal", "n", "    if (n % 2 == 0) this.leesTotal += Math.abs(n);")
    wrapped = "    if (v % 2 == 0) {\n      this.sum += Math.abs(v);\n    }"
    assert drafts(student, donor, "java")[1] == frame.format("sum", "v", wrapped)


def test_a_variable_that_the_student_lacks_gets_a_neutral_name_and_a_library_name_stays():
    student = "def swap(v, i):\n    v[i] = v[0]\n    v[0] = v[i]\n    return v.count(i)\n"
    donor = "def swap(w, j):\n    count = w[j]\n    w[j] = w[0]\n    w[0] = count\n    return w.count(j)\n"
    whole = "def swap(v, i):\n    tmp = v[i]\n    v[i] = v[0]\n    v[0] = tmp\n    return v.count(i)\n"
    some, found = drafts(student, donor)
    assert found == whole and all("tmp = " in text for text in some if "= tmp" in text)


def test_a_donors_own_helper_cannot_be_lent():
    student = "def f(v):\n    v = list(v)\n    return v\n"
    donor = "def parks_sort(v):\n    pass\ndef f(v):\n    v = list(v)\n    return parks_sort(v)\n"
    assert drafts(student, donor) == ([], None)


def test_no_draft_cuts_off_the_students_code():
    student = "def f(v):\n    for x in v:\n        v.remove(x)\n    v.reverse()\n    return v\n"
    some, _ = drafts(student, "def f(w):\n    if not w:\n        return w\n    w.reverse()\n    return w\n")
    assert some and not [text for text in some if "\n    return v\n    " in text]


def test_the_order_of_donors_makes_no_difference():
    function = outline({"a": "def f(v):\n    return v + 1\n"}, "python").functions[0]
    texts = ["def f(a):\n    return a + 2\n", "def f(b):\n    return b+2\n", "def f(c):\n    return c + 3\n"]
    donors = [outline({"b": text}, "python") for text in texts]
    assert nearest(function, donors, 5) == nearest(function, donors[::-1], 5)
    assert sorted(count for _, count in nearest(function, donors, 5)) == [1, 2]
