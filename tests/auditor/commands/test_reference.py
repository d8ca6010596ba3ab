import pytest

from auditor.cli import main
from reference_impls.registry import load_task
from tests.support.repositories import write_tree

COMMANDS = {"apriori": "apriori", "tree": "decision_tree", "dbscan": "dbscan", "svd": "recommender"}


@pytest.fixture
def laid_out(tmp_path, monkeypatch):
    def lay(command):
        task = load_task(COMMANDS[command])
        write_tree(tmp_path, task.tiny().inputs)
        return task, task.tiny()

    monkeypatch.chdir(tmp_path)
    return lay


@pytest.mark.parametrize("command", COMMANDS)
def test_it_writes_the_course_files(laid_out, tmp_path, command):
    task, case = laid_out(command)
    assert main(["reference", command, *case.args]) == 0
    written = {path.name: path.read_bytes() for path in tmp_path.iterdir() if path.name not in case.inputs}
    assert written == task.solve(case) != {}


def test_clusters_go_beside_their_input(laid_out, tmp_path):
    _, case = laid_out("dbscan")
    write_tree(tmp_path, {"my.data/points": case.inputs[case.args[0]]})
    assert main(["reference", "dbscan", "my.data/points", *case.args[1:]]) == 0
    assert (tmp_path / "my.data/points_cluster_2.txt").exists()


def test_the_seed_decides_the_predictions(laid_out, tmp_path):
    _, case = laid_out("svd")
    results = []
    for seed in "121":
        assert main(["reference", "svd", *case.args, "--seed", seed, "--epochs", "2"]) == 0
        results.append((tmp_path / "u1.base_prediction.txt").read_bytes())
    assert results[0] == results[2] != results[1]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("apriori 5 absent.txt out.txt", "absent.txt"),
        ("apriori five input.txt out.txt", "최소 지지도"),
        ("apriori 5 input.txt ./input.txt", "덮어쓰지 않았다"),
        ("dbscan input.txt 3 2 4", "1행"),
        ("svd u1.base u1.test --rate 50", "발산"),
    ],
)
def test_bad_input_is_named_and_loses_nothing(laid_out, tmp_path, capsys, arguments, cause):
    inputs = {**laid_out("apriori")[1].inputs, **laid_out("svd")[1].inputs}
    assert main(["reference", *arguments.split()]) == 2
    assert cause in capsys.readouterr().err
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == inputs
