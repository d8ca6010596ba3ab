import random

from auditor.runtimes.java import java_failure
from auditor.runtimes.languages import sources_of
from auditor.runtimes.native import native_failure
from auditor.runtimes.python import python_failure
from auditor.runtimes.sources import code_of, java_types
from rules.examples import example_files
from rules.source.project import Project


def sources(tree):
    return set(sources_of(Project(example_files(tree)), next(iter(tree))))


def test_a_java_program_is_the_types_that_it_names():
    tree = {
        "a/src/app/Main.java": "package app; import util.Table; class Main { Table t; Row r; /* Old */ }",
        "a/src/app/Parts.java": "package app; class Row {}",
        "a/src/util/Table.java": "package util; public class Table {}",
        "a/src/app/Old.java": "package app; class Old { broken",
        "b/src/app/Row.java": "package app; class Row {}",
    }
    assert sources(tree) == set(list(tree)[:3])


def test_a_native_program_is_its_headers_and_their_units():
    tree = {
        "a/src/main.cpp": '#include "Tree.h"\nint score(int);\nint main() { return score(1); }',
        "a/include/tree.h": "void grow();",
        "a/src/growth.cpp": '#include "tree.h"\nvoid grow() {}',
        "a/src/score.cpp": "int score(int x) { return x; }",
        "a/src/generator.cpp": '#include "tree.h"\nint main() {}',
        "a/src/scratch.cpp": "int unused() { broken }",
        "b/include/tree.h": "",
    }
    assert sources(tree) == set(list(tree)[:4])


def test_main_belongs_to_the_top_level_class_round_it():
    source = b'class A { String s = "}"; } class B { class C {} static void main(String[] a) { f(A.class); } }'
    assert java_types(source) == {"A": False, "B": True}


def test_the_readers_take_any_text(tmp_path):
    pieces = [
        '"',
        "'",
        "/*",
        "*/",
        "//",
        "\\",
        "\n",
        "{",
        "}",
        "class A",
        "void main(",
        "가",
        "Error: x",
        "x.Exception",
    ]
    pieces += ['  File "a.py", line 3\n', "\tat A.f(A.java:1)\n", "Traceback (most recent call last):\n", "#include "]
    rng = random.Random(0)
    for _ in range(300):
        text = "".join(rng.choices(pieces, k=20))
        files = dict.fromkeys(("a.py", "A.java", "a.c"), text.encode())
        assert code_of(text.encode()).count("\n") == text.count("\n")
        assert [sources_of(Project(files), entry)[0] for entry in ("A.java", "a.c")] == ["A.java", "a.c"]
        failures = python_failure(text, tmp_path, files), java_failure(text, files), native_failure(text, files)
        assert all(frame.path in files for failure in failures if failure for frame in failure.frames)
