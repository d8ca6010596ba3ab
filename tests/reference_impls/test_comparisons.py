"""A comparison accepts every defensible output, and nothing else."""

from dataclasses import replace
from random import Random

import pytest

from reference_impls.apriori.data import case_of
from reference_impls.registry import NAMES, load_task

APRIORI, TREE, DBSCAN, RECOMMENDER = map(load_task, NAMES)
COURSE_ARGS = {
    "apriori": ("5", "input.txt", "output.txt"),
    "decision_tree": ("dt_train1.txt", "dt_test1.txt", "dt_result1.txt"),
    "dbscan": ("input3.txt", "4", "5", "5"),
    "recommender": ("u1.base", "u1.test"),
}


def edited(task, case, change):
    [(name, data)] = task.solve(case).items()
    return task.judge(case, {name: "".join(change(data.decode().splitlines(keepends=True))).encode()})


def kinds(flaws):
    return {flaw.kind for flaw in flaws}


@pytest.mark.parametrize("name", NAMES)
def test_the_reference_passes_every_case_and_silence_fails(name):
    task = load_task(name)
    generated = task.generate("case", COURSE_ARGS[name], 5)
    assert generated == task.generate("case", COURSE_ARGS[name], 5) != task.generate("case", COURSE_ARGS[name], 6)
    for case in (task.tiny(), generated, *(probe.case for probe in task.probes())):
        outputs = task.solve(case)
        verdict = task.judge(case, outputs)
        assert (verdict.quality, verdict.format_flaws, list(task.damage(case, outputs))) == ("right", (), []), case.id
    assert task.judge(generated, {}).quality == "missing"


def test_rules_may_come_in_any_order():
    verdict = edited(APRIORI, APRIORI.tiny(), lambda lines: [line.replace("{0,1}", "{1,0}") for line in lines[::-1]])
    assert (verdict.quality, verdict.format_flaws) == ("right", ())


@pytest.mark.parametrize(("written", "quality"), [("3.12", "right"), ("3.13", "right"), ("3.11", "wrong")])
def test_a_tie_may_round_either_way(written, quality):
    case = case_of("tie", 3, [[1, 2], *[[3]] * 31])
    assert edited(APRIORI, case, lambda lines: [line.replace("3.13", written) for line in lines]).quality == quality


def test_printed_collections_are_a_matter_of_form():
    verdict = edited(APRIORI, APRIORI.tiny(), lambda lines: [t.replace("{", "[").replace("}", "]") for t in lines])
    assert (verdict.quality, kinds(verdict.format_flaws)) == ("right", {"itemset"})


def test_a_strict_threshold_is_named():
    [probe] = [probe for probe in APRIORI.probes() if probe.case.id == "threshold-exact"]
    assert kinds(edited(APRIORI, probe.case, lambda lines: [t for t in lines if "\t7.00\t" not in t]).errors) == {
        "at-threshold"
    }


def test_a_tree_that_answers_one_class_has_collapsed():
    case = TREE.generate("cars", COURSE_ARGS["decision_tree"], 0)
    verdict = edited(TREE, case, lambda lines: [lines[0], *(t.rpartition("\t")[0] + "\tunacc\n" for t in lines[1:])])
    assert (verdict.quality, verdict.metrics) == ("collapsed", TREE.baselines(case)["다수 클래스"])


def test_a_missing_header_is_form_and_a_missing_row_is_wrong():
    assert kinds(edited(TREE, TREE.tiny(), lambda lines: lines[1:]).format_flaws) == {"header"}
    assert kinds(edited(TREE, TREE.tiny(), lambda lines: lines[:-1]).errors) == {"missing"}


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("more", [0, 1])
def test_any_visiting_order_and_either_count_of_minpts_is_right(seed, more):
    rng = Random(seed)
    lines = [f"{n}\t{rng.uniform(0, 30):.4f}\t{rng.uniform(0, 30):.4f}\n".encode() for n in range(400)]
    case = replace(DBSCAN.tiny(), args=("in.txt", "99", "1.6", "4"), inputs={"in.txt": b"".join(lines)})
    rng.shuffle(lines)
    theirs = replace(case, args=(*case.args[:3], str(4 + more)), inputs={"in.txt": b"".join(lines)})
    verdict = DBSCAN.judge(case, DBSCAN.solve(theirs))
    assert verdict.quality == "right"
    assert {name.split()[0] for name in verdict.conventions} == {f"minpts+{more}"}
    assert DBSCAN.judge(case, DBSCAN.solve(replace(case, args=("in.txt", "99", "2.2", "4")))).quality == "wrong"


def test_merged_clusters_and_lost_points_are_named():
    case = DBSCAN.tiny()
    outputs = DBSCAN.solve(case)
    first, second, third = outputs
    assert "merged" in kinds(
        DBSCAN.judge(case, {first: outputs[first] + outputs[third], second: outputs[second]}).errors
    )
    assert kinds(DBSCAN.judge(case, {**outputs, first: outputs[first].partition(b"\n")[2]}).errors) == {"lost-core"}


def test_clusters_that_overlap_are_wrong_and_only_a_border_point_in_both_is_form():
    case = next(probe.case for probe in DBSCAN.probes() if probe.case.id == "shared-border")
    outputs = DBSCAN.solve(case)
    first, second, *_ = outputs
    verdict = DBSCAN.judge(case, {**outputs, first: outputs[first] + outputs[second]})
    assert "overlap" in kinds(verdict.errors) and not verdict.format_flaws
    border = case.inputs[case.args[0]].splitlines()[-1].split()[0] + b"\n"
    verdicts = [DBSCAN.judge(case, {**outputs, name: ids + border}) for name, ids in outputs.items()]
    assert ("right", {"shared"}) in [(each.quality, kinds(each.format_flaws)) for each in verdicts]


def test_a_constant_rating_has_collapsed():
    case = RECOMMENDER.generate("u1", COURSE_ARGS["recommender"], 0)
    pairs = (line.split()[:2] for line in case.inputs["u1.test"].splitlines())
    output = b"".join(b"%s\t%s\t3.5\n" % tuple(pair) for pair in pairs)
    assert RECOMMENDER.judge(case, {"u1.base_prediction.txt": output}).quality == "collapsed"


def test_predictions_are_matched_by_their_pair_and_not_by_their_line():
    case = RECOMMENDER.tiny()
    assert edited(RECOMMENDER, case, reversed).metrics == edited(RECOMMENDER, case, list).metrics != {}


@pytest.mark.parametrize(
    ("row", "named"),
    [(b"USER\t9999", "없는 아이템의"), (b"9999\tITEM", "없는 사용자의"), (b"9999\t9999", "없는 사용자나 아이템의")],
)
def test_the_summary_says_whether_users_or_items_were_new(row, named):
    case = RECOMMENDER.tiny()
    train, test = case.args[:2]
    known = case.inputs[train].splitlines(keepends=True)
    user, item = known[0].split()[:2]
    asked = b"".join(known[:5]) + row.replace(b"USER", user).replace(b"ITEM", item) + b"\t3\t0\n"
    case = replace(case, inputs={**case.inputs, test: asked})
    assert f"{named} 1행도" in RECOMMENDER.judge(case, RECOMMENDER.solve(case)).summary
    ((name, output),) = RECOMMENDER.solve(case).items()
    assert "1행도" not in RECOMMENDER.judge(case, {name: output.rsplit(b"\t", 1)[0] + b"\t0\n"}).summary


def test_noise_in_two_files_is_not_called_one_cluster():
    case = DBSCAN.generate("input3", COURSE_ARGS["dbscan"], 5)
    outputs = DBSCAN.solve(case)
    (points,) = case.inputs.values()
    noise = sorted({line.split()[0] for line in points.splitlines()} - set(b"".join(outputs.values()).split()))
    written = dict(zip(outputs, noise[:2], strict=False))
    (flaw,) = (flaw for flaw in DBSCAN.judge(case, outputs | written).errors if flaw.kind == "noise-cluster")
    assert flaw.text == "잡음 2개를 클러스터로 썼다."
