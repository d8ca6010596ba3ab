"""What the hook says of look-alikes, and whether it stops the commit."""

import json

import pytest

from auditor.cli import main
from rules.checks.repository.incomplete_bundle import PARTS, gaps_of
from rules.examples import example_files, notebook
from rules.source.project import Project
from tests.support.repositories import write_tree

TABLE = "import pandas as pd\nt = pd.read_csv('t.csv')\n"
KEYS = """
    def visit(links):
        for page in links["a"]:
            links[page] = set()
    def count(links):
        return {page: 1 for page in links}
    links = dict()
    links["a"] = set("b c".split())
    visit(links)
    for page in sorted(count(links)):
        print(f"{page}")
"""
PLOT = "import matplotlib.pyplot as plt\nplt.show()\nopen('o.txt', 'w').write('1')"
GUARDED = "import os\nif os.path.exists('/home/me/a'):\n    print(open('/home/me/a').read())"
# The code, the rule, and whether its finding blocks. None stands for no finding.
CASES = {
    "a column changed in place": (TABLE + "t.a.fillna(0, inplace=True)", "assigned-to-copy", False),
    "a chained assignment": (TABLE + "t['a'][0] = 1", "assigned-to-copy", False),
    "columns that are always copied": (TABLE + "t[['a', 'b']].fillna(0, inplace=True)", "assigned-to-copy", True),
    "an index renamed in place": (TABLE + "t.index.rename('i', inplace=True)", "assigned-to-copy", None),
    "a late global": ("x = 0\ndef f():\n    print(x)\n    global x\nf()", "syntax-error", True),
    "a break in a cell": (notebook(("break", None)), "syntax-error", True),
    "an await in a cell": (notebook(("import asyncio\nawait asyncio.sleep(1)", None)), "syntax-error", None),
    "UTF-16": ({"main.py": "print(1)".encode("utf-16")}, "syntax-error", True),
    "CP949 in a comment": ({"main.py": "\n\n# 값\nprint(1)".encode("cp949")}, "syntax-error", False),
    "an empty first part": ("import os\nprint(open(os.path.join('', 'a', 'b', 'c')).read())", "hardcoded-path", None),
    "a path that is looked for first": (GUARDED, "hardcoded-path", False),
    "a path of Colab": (notebook(("print(open('/content/a/b').read())", None)), "hardcoded-path", False),
    "a path of one computer": (notebook(("print(open('/home/me/b').read())", None)), "hardcoded-path", True),
    "a window before the result": (PLOT, "blocking-plot", False),
    "an ignored setting": ("def f(a, b=2):\n    return a + 1\nprint(f(1))", "unused-parameter", False),
    "the keys of a dict of sets": (KEYS, "set-order", None),
    "a kit": ({"auditor-kit/a.py": "print(missing)"}, "undefined-name", None),
}


@pytest.fixture
def found(tmp_path, capsys):
    def run(example, rule):
        write_tree(tmp_path, example_files(example))
        main(["check", "--format", "json", str(tmp_path)])
        return [finding for finding in json.loads(capsys.readouterr().out)["findings"] if finding["rule"] == rule]

    return run


@pytest.mark.parametrize(("example", "rule", "blocks"), CASES.values(), ids=CASES)
def test_only_what_is_certain_and_changes_a_result_blocks(found, example, rule, blocks):
    assert [finding["blocking"] for finding in found(example, rule)] == ([] if blocks is None else [blocks])


def test_a_notebook_is_not_told_to_use_the_command_line(found):
    (finding,) = found(CASES["a path of one computer"][0], "hardcoded-path")
    assert ("노트북" in finding["remedy"], "명령행" in finding["remedy"]) == (True, False)


def test_a_committed_folder_is_not_called_missing(found):
    files = {"main.py": "import sys\nprint(open('data/' + sys.argv[1]).read())", "data/a.txt": "1"}
    (finding,) = found(files, "hardcoded-path")
    assert ("저장소에 있지만" in finding["detail"], finding["blocking"]) == (True, False)


def test_a_folder_that_is_only_written_to_is_not_said_to_limit_the_inputs(found):
    files = {"main.py": "import sys\nopen('out/' + sys.argv[1], 'w').close()", "out/a.txt": "1"}
    (finding,) = found(files, "hardcoded-path")
    assert "파일을 쓰지 못한다" in finding["detail"] and "파일을 주면" not in finding["detail"]


@pytest.mark.parametrize(("name", "is_missing"), [("sheets/a.csv", False), ("sheets/b.csv", True)])
def test_data_that_is_named_from_the_root_is_found(name, is_missing):
    project = Project(example_files({"steps/sum.py": f"print(open('{name}').read())", "sheets/a.csv": "1"}))
    assert bool(gaps_of(project, "steps/sum.py", "")[PARTS.index("데이터")]) == is_missing
