import pytest

from auditor.pipeline.request import Correction, Request
from auditor.pipeline.session import open_session
from tests.support.programs import APRIORI, DBSCAN, RECOMMENDER, TREE, planted
from tests.support.repositories import write_tree

LIBRARY = planted(APRIORI, "\n\nmain()\n", "").replace("sys.argv", "ARGUMENTS")
COMPARISON = "import sys\nfrom sklearn.cluster import DBSCAN\n\nprint(DBSCAN(eps=float(sys.argv[3]), min_samples=4))\n"


def entries(folder, tree, **settings):
    with open_session(write_tree(folder, tree), Request.build(run=False, **settings)) as session:
        return dict(session.project.entries)


@pytest.mark.parametrize(
    "paths",
    [
        ["hw1.py", "hw2.py", "hw3.py", "hw4.py"],
        ["과제 #1 [최종]/main.py", "과제 #2/main.py", "과제 #3/src/main.py", "과제 #4/main.py"],
    ],
)
def test_programs_are_told_apart_by_their_content(tmp_path, paths):
    tree = dict(zip(paths, (APRIORI, TREE, DBSCAN, RECOMMENDER), strict=True))
    assert entries(tmp_path, tree) == dict(zip(("A1", "A2", "A3", "A4"), paths, strict=True))


def test_a_library_or_a_comparison_named_for_the_algorithm_is_passed_over(tmp_path):
    tree = {
        "one/apriori.py": LIBRARY,
        "one/run.py": "import sys\nimport apriori\n\napriori.ARGUMENTS = sys.argv\napriori.main()\n",
        "three/dbscan_compare.py": COMPARISON,
        "three/mine.py": DBSCAN,
    }
    assert entries(tmp_path, tree) == {"A1": "one/run.py", "A3": "three/mine.py"}


def test_the_ta_has_the_last_word(tmp_path):
    tree = {"apriori.py": APRIORI, "second.py": APRIORI}
    assert entries(tmp_path, tree, corrections={"A1": Correction("./second.py")}) == {"A1": "second.py"}


def test_a_module_that_reads_the_arguments_for_its_importer_is_not_the_program(tmp_path):
    tree = {"apriori.py": "from steps import main\n\nmain()\n", "steps.py": planted(APRIORI, "\n\nmain()\n", "")}
    assert entries(tmp_path, tree) == {"A1": "apriori.py"}
