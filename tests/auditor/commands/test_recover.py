import json
from dataclasses import replace
from xml.etree import ElementTree

import pytest

from auditor.cli import main
from reference_impls.common.task import Case
from reference_impls.registry import load_task
from tests.support.programs import DBSCAN
from tests.support.repositories import write_tree

# Three rows of points, spaced by 1, 2 and 4: the radius decides how many of them are clusters.
POINTS = "".join(f"{row * 40 + n}\t{n * 2**row}\t{row * 100}\n" for row in range(3) for n in range(40))
CASE = Case("own", ("input3.txt", "4", "3", "3"), {"input3.txt": POINTS.encode()})


@pytest.fixture
def submission(tmp_path):
    tree = {"clustering.py": DBSCAN, "notes.txt": "hello", **CASE.inputs, **load_task("dbscan").solve(CASE)}
    return str(write_tree(tmp_path / "과제 3", tree))


def test_the_arguments_are_estimated_with_their_range_and_plotted(submission, tmp_path, capsys):
    options = ["--range", "minpts=5:5", "--format", "json", "--plot", str(tmp_path / "plots")]
    status = main(["recover", submission, "input3_cluster_1.txt", *options])
    summary = json.loads(capsys.readouterr().out)
    assert (status, summary["matched"]) == (0, True)
    assert summary["estimates"]["eps"]["range"] == [4, 40]  # from where the second row becomes a cluster
    assert ElementTree.parse(summary["plots"][0]).getroot().tag.endswith("svg")


def test_a_file_outside_the_submission_and_a_range_that_misses(submission, tmp_path, capsys):
    outside = write_tree(tmp_path / "out", load_task("dbscan").solve(replace(CASE, args=("input3.txt", "4", "1", "3"))))
    command = ["recover", submission, str(outside / "input3_cluster_0.txt"), "--only", "A3"]
    assert main(command) == 0
    assert "추정" in capsys.readouterr().out
    assert main([*command, "--range", "eps=0.1:0.4", "--runs", "3"]) == 1
    assert "3가지 설정" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["absent.txt"], "absent.txt"),
        (["notes.txt"], "어느 입력"),
        (["input3_cluster_0.txt", "--range", "eps=9:1"], "--range"),
        (["input3_cluster_0.txt", "--range", "depth=1:9"], "eps"),
        (["input3_cluster_0.txt", "--range", "minpts=1.2:1.8"], "정수"),
        (["input3_cluster_0.txt", "--runs", "0"], "--runs"),
        (["input3_cluster_0.txt", "--only", "A9"], "A9"),
    ],
)
def test_bad_input_gets_one_message(submission, capsys, words, message):
    assert main(["recover", submission, *words]) == 2
    assert message in capsys.readouterr().err
