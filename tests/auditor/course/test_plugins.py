import ast
import pickle
import shutil

import pytest

from auditor import api
from auditor.course.cases import prepare
from auditor.course.model import load_course
from auditor.course.plugins import task_of
from auditor.pipeline.request import Request
from tests.support.courses import K_MEANS, write_course
from tests.support.programs import planted
from tests.support.repositories import write_tree

RIGHT = (K_MEANS / "solution/kmeans.py").read_text()


@pytest.fixture
def course(tmp_path):
    return shutil.copytree(K_MEANS, tmp_path / "k-means") / "course.toml"


def task_in(course):
    return task_of(load_course(course).assignments[0])


def edit(path, old, new):
    path.write_text(planted(path.read_text(), old, new))


def test_the_example_imports_only_the_public_api():
    trees = [ast.parse(path.read_text()) for path in K_MEANS.glob("*.py")]
    modules = {node.module for tree in trees for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)}
    ours = {module for module in modules if module.split(".")[0] in ("auditor", "reports", "rules", "reference_impls")}
    assert ours == {"auditor.api"}


def test_the_example_accepts_any_labels_but_no_merged_clusters(course):
    task = task_in(course)
    assert all(isinstance(task, ability) for ability in (api.Generative, api.Describable, api.Fallible, api.Plottable))
    assert task.judge(task.tiny(), {"labels.txt": b"b\na\n" * 3}).quality == "right"
    merged = {"labels.txt": b"0\n" * 6}
    assert task.judge(task.tiny(), merged).metrics == {"agreement": 0.5}
    assert task.describe(task.tiny(), merged)[0] == "군집이 2개여야 하는데 1개다."


def test_the_example_recognises_a_distance_by_its_values(course):
    def formula(distance):
        return task_in(course).recognise("d", [api.Call(([0, 0], [n, 1]), distance(n), 1, {}) for n in range(10)])

    assert formula(lambda n: n * n + 1).error is None
    assert "절댓값" in formula(lambda n: n + 1).error.mistake
    assert formula(lambda n: 7) is None


def test_the_example_catches_a_planted_fault_in_a_worker_process(course, tmp_path):
    faulty = planted(RIGHT, "/ len(members)", "// len(members)")
    write_tree(tmp_path / "class", {"floored/kmeans.py": faulty})
    arguments = ["--course", str(course), "--out", str(tmp_path / "out"), "--budget", "0", "--jobs", "2"]
    assert api.main(["cohort", str(tmp_path / "class"), *arguments]) == 0
    record = api.load(tmp_path / "out/floored")
    assert "wrong-result" in {finding["rule"] for finding in record["findings"]}
    assert record["score"] < 100
    [cause] = [finding for finding in record["findings"] if finding["rule"] == "located-fault"]
    assert "어떤 점들의 평균도 아니다" in cause["watched"]


def test_an_edited_task_is_loaded_afresh_under_another_name(course):
    before, data = task_in(course), Request.build(course).data
    edit(course.with_name("lloyd.py"), "_run(points, k, mistake)[0]", "[7] * len(points)")
    after = task_in(course)
    assert after.solve(after.tiny()) == {"labels.txt": b"7\n" * 6} != before.solve(before.tiny())
    assert after.name != before.name
    assert Request.build(course).data != data


def test_a_task_travels_to_a_machine_without_the_course_folder(course, monkeypatch):
    packed = pickle.dumps(Request.build(course))
    shutil.rmtree(course.parent)
    monkeypatch.setattr("auditor.course.plugins._loaded", {})
    request = pickle.loads(packed)
    task, cases = prepare(request.assignments[0], request.data, {})
    assert task.judge(cases[0].case, task.solve(cases[0].case)).quality == "right"


def test_a_task_comes_from_an_installed_package(tmp_path, monkeypatch):
    source = "from reference_impls.apriori.task import TASK\n"
    monkeypatch.syspath_prepend(write_tree(tmp_path / "site", {"lent/__init__.py": "", "lent/tasks.py": source}))
    task = task_in(write_course(tmp_path, 'task = "lent.tasks:TASK"\ncases = [{ id = "a" }]\n'))
    assert task.name.startswith("lent.tasks:TASK@")
    assert load_course().assignments[0].task == task_of(load_course().assignments[0]).name


@pytest.mark.parametrize(
    ("source", "named"),
    [("x = 1\n1 / 0\n", r"ZeroDivisionError.*mine\.py 2행"), ("", "TASK"), ("class TASK: ...", "멤버가 없다.*judge")],
)
def test_a_broken_task_names_the_cause(tmp_path, source, named):
    course = write_course(tmp_path, 'task = "mine:TASK"\ncases = [{ id = "a" }]\n', {"mine.py": source})
    with pytest.raises(api.InputError, match=named):
        Request.build(course)
