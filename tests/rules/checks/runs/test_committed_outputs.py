import unicodedata

import pytest

from reference_impls.common.task import Case
from reference_impls.registry import load_task
from rules.finding import Skip
from rules.rule import all_rules
from tests.support.programs import APRIORI, DBSCAN, TREE, planted
from tests.support.tunable import NOISY, TUNABLE, as_course_data, tree_result

BASKETS = "".join("\t".join(str(item) for item in range(1, 7) if row % item == 0) + "\n" for row in range(1, 61))
CONSTANT = planted(TREE, "len(counts) == 1 or not attributes", "True")


def results(subject):
    return [
        result
        for rule in ("damaged-output", "output-reproduced", "stale-output")
        for result in (all_rules()[rule].observe or all_rules()[rule].examine)(subject)
    ]


def verdicts(subject):
    return [("skip",) if isinstance(r, Skip) else (r.rule, r.severity, r.path) for r in results(subject)]


def test_saved_in_any_way_an_output_is_reproduced_and_keys_are_not_judged(subject_of):
    text = tree_result(subject_of, TREE).decode()
    tree = {
        "dt.py": TREE,
        "dt_result1.txt": text,
        "windows.txt": text.replace("\n", "\r\n").encode("utf-16"),
        unicodedata.normalize("NFD", "결과.txt"): (text.replace("\t", " ") + "\n\n").encode("utf-8-sig"),
        "expected/dt_result1.txt": tree_result(subject_of, CONSTANT),
        "notes.txt": "할 일\n1 2 3\n",
    }
    [finding] = results(as_course_data(subject_of("A2", tree, budget=0)))
    assert finding.rule == "output-reproduced"
    assert [row[2] for row in finding.tables[0].rows] == [
        "바이트까지 같다",
        "표기나 순서, 마지막 자리만 다르다",
        "표기나 순서, 마지막 자리만 다르다",
    ]


def test_a_label_cut_short_is_damage_and_not_staleness(subject_of):
    header, first, *rest = tree_result(subject_of, TREE).decode().splitlines()
    tree = {"dt.py": TREE, "dt_result1.txt": "\n".join([header, first[:-1], *rest])}
    subject = as_course_data(subject_of("A2", tree, budget=0, earlier=[{"dt.py": TREE}]))
    [finding] = results(subject)
    assert (finding.rule, finding.severity, finding.line) == ("damaged-output", "major", 2)
    assert finding.commit == subject.history.touching(["dt_result1.txt"])[0].id


def test_a_stale_output_is_traced_to_the_code_that_wrote_it(subject_of):
    kept = {"dt_result1.txt": tree_result(subject_of, CONSTANT)}
    earlier = [{"dt.py": source, **kept} for source in (CONSTANT, CONSTANT + "# tidied\n", TREE)]
    subject = as_course_data(subject_of("A2", {"dt.py": TREE + "# done\n", **kept}, earlier=earlier))
    [finding] = results(subject)
    commits = subject.history.touching(["dt.py"])
    assert (finding.rule, finding.severity, finding.commit) == ("stale-output", "minor", commits[2].id)
    assert commits[0].id[:7] in finding.detail


def test_lost_options_are_recovered_and_without_budget_the_file_is_still_stale(subject_of):
    tree = {"dt.py": TUNABLE, "dt_result1.txt": tree_result(subject_of, TUNABLE, "--order", "first", "--depth", "3")}
    [finding] = results(as_course_data(subject_of("A2", tree)))
    assert (finding.rule, finding.severity, finding.figures[0].kind) == ("stale-output", "note", "search")
    assert finding.evidence[-1].command.endswith("--order first --depth 3")
    assert "추정" in finding.detail
    [finding] = results(as_course_data(subject_of("A2", tree, budget=0)))
    assert (finding.rule, finding.proposed, finding.figures) == ("stale-output", True, ())


def test_a_documented_command_explains_an_output(subject_of):
    tree = {
        "dt.py": TUNABLE,
        "dt_result1.txt": tree_result(subject_of, TUNABLE, "--depth", "1"),
        "README.md": "```\npython dt.py dt_train1.txt dt_test1.txt dt_result1.txt --depth 1\n```\n",
    }
    assert verdicts(as_course_data(subject_of("A2", tree))) == [("output-reproduced", "strength", "dt_result1.txt")]


def test_the_input_and_support_are_read_off_the_rules(subject_of):
    case = Case("own", ("12", "input.txt", "output.txt"), {"input.txt": BASKETS.encode()})
    tree = {"apriori.py": APRIORI, "mine.txt": BASKETS, "rules.txt": load_task("apriori").solve(case)["output.txt"]}
    [finding] = results(subject_of("A1", tree))
    assert finding.rule == "output-reproduced"
    assert "mine.txt" in finding.tables[0].rows[0][1]


def test_an_output_of_unknown_data_is_not_checked(subject_of):
    tree = {"apriori.py": APRIORI, "output.txt": "{91}\t{92}\t50.00\t75.00\n"}
    assert verdicts(as_course_data(subject_of("A1", tree, budget=0))) == [("skip",)]


def test_each_inputs_clusters_are_one_output_and_other_arguments_are_recovered(subject_of):
    cases, task = subject_of("A3", {"clustering.py": DBSCAN}).cases, load_task("dbscan")
    other = Case("other", ("input3.txt", "4", "5", "15"), cases["input3"].inputs)
    tree = {"clustering.py": DBSCAN, **task.solve(cases["input2"]), **task.solve(other)}
    assert verdicts(as_course_data(subject_of("A3", tree))) == [
        ("output-reproduced", "strength", "input2_cluster_0.txt"),
        ("stale-output", "note", "input3_cluster_0.txt"),
    ]


@pytest.mark.parametrize(("noise", "rule"), [("0.02", "output-reproduced"), ("0.5", "stale-output")])
def test_only_a_difference_beyond_the_programs_own_variation_is_stale(subject_of, noise, rule):
    data = load_task("recommender").tiny().inputs
    author = planted(NOISY, "0.02", noise).replace("import random", "import random\nrandom.seed(77)")
    written = subject_of("A4", {"recommender.py": author}, budget=0).tiny.run.outputs
    [finding] = results(subject_of("A4", {"recommender.py": NOISY, **data, **written}))
    assert finding.rule == rule
