from dataclasses import replace

import pytest

from reference_impls.common.lines import write_rows
from reference_impls.common.marking import share_of
from reference_impls.recommender.data import case_of, ratings
from reference_impls.registry import load_task

ARGUMENTS = {
    "apriori": ("5", "input.txt", "output.txt"),
    "decision_tree": ("dt_train1.txt", "dt_test1.txt", "dt_result1.txt"),
    "dbscan": ("input3.txt", "4", "5", "5"),
}


@pytest.fixture(scope="module", params=[*ARGUMENTS, "recommender"])
def course(request):
    task = load_task(request.param)
    if request.param == "recommender":
        return task, case_of("case", *ratings(200, 200, 20_000, 0))
    return task, task.generate("case", ARGUMENTS[request.param], 0)


def size(case):
    return sum(map(len, case.inputs.values()))


def test_the_reference_is_right_on_every_case_that_a_mark_rests_on(course):
    task, case = course
    samples = task.samples(case)
    assert len(samples) >= 2 and [*map(size, samples), size(case)] == sorted({*map(size, samples), size(case)})
    probes = [probe.case for probe in task.changes_of_form()]
    for other in (*samples[:2], task.unseen(case, 1), task.relabelled(samples[-1], 1), *probes):
        assert task.judge(other, task.solve(other)).quality == "right", other.id


def test_a_seed_decides_the_unseen_case_and_no_other_answer_passes_it(course):
    task, case = course
    ours, theirs = task.unseen(case, 1), task.unseen(case, 2)
    assert ours == task.unseen(case, 1) and ours.args == case.args
    assert task.judge(ours, task.solve(theirs)).quality in ("wrong", "collapsed")


def test_the_original_answer_does_not_pass_the_relabelled_case(course):
    task, case = course
    case = task.unseen(case, 1)
    assert task.judge(task.relabelled(case, 1), task.solve(case)).quality in ("wrong", "collapsed")


def test_the_share_follows_how_much_of_the_result_is_there(course):
    task, case = course
    case = replace(task.unseen(case, 1), id="cut")

    def share(part):
        lines = {name: data.decode().splitlines() for name, data in task.solve(case).items()}
        outputs = {name: write_rows([line] for line in text[: int(part * len(text))]) for name, text in lines.items()}
        return share_of(task, case, outputs, task.judge(case, outputs))

    assert 0 == share(0) < share(0.7) < share(0.9) < share(1) == 1


def test_rules_with_one_wrong_column_keep_most_of_their_share():
    task = load_task("apriori")
    case = task.tiny()
    rows = [line.split(b"\t") for line in task.solve(case)["output.txt"].splitlines()]

    def share(columns):
        outputs = {"output.txt": b"\n".join(b"\t".join([*row[: 4 - columns], *[b"999.00"] * columns]) for row in rows)}
        return task.share(case, outputs, task.judge(case, outputs))

    assert [share(1), share(2)] == pytest.approx([2 / 3, 1 / 3])
