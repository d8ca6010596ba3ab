"""A failure is charged only when it is the student's."""

import shutil

import pytest

from auditor import api
from rules.lab import NotChecked
from tests.support.package_index import BEFORE, PackageIndex
from tests.support.programs import APRIORI, planted
from tests.support.repositories import git, write_tree

WRONG = planted(APRIORI, "/ counts[left]", "/ (counts[left] + 1)")


def qualities(subject):
    return [trial.verdict.quality if trial.run.ok else trial.run.ending for trial in subject.required]


def in_folder(folder):
    source = planted(APRIORI, "open(sys.argv[2])", f"open({folder} + sys.argv[2])")
    return planted(source, "open(sys.argv[3], ", f"open({folder} + sys.argv[3], ")


def test_a_side_word_counts_only_as_a_whole_word(subject_of):
    subject = subject_of("A1", {"latest/apriori.py": APRIORI, "first_draft/apriori.py": WRONG})
    assert subject.entry == "latest/apriori.py"


def test_of_two_files_that_read_alike_the_right_one_is_graded(subject_of):
    assert subject_of("A1", {"v1/apriori.py": WRONG, "v2/apriori.py": APRIORI}).entry == "v2/apriori.py"


def test_the_ta_is_told_of_a_right_rival(tmp_path):
    folder = write_tree(tmp_path / "work", {"apriori.py": WRONG, "old/try.py": APRIORI})
    [result] = api.audit(folder, tmp_path / "out", only=["A1"], marks_only=True)["assignments"]
    assert result["entry"] == "apriori.py"
    assert "old/try.py" in result["reason"]


def test_the_authors_folder_is_one_small_charge_at_the_line_that_adds_it(tmp_path):
    source = 'HOME = "/Users/someone/course/"\n' + in_folder("HOME")
    folder = write_tree(tmp_path / "work", {"apriori.py": source})
    record = api.audit(folder, tmp_path / "out", only=["A1"], marks_only=True)
    [result] = record["assignments"]
    assert (result["status"], result["cases"][0]["quality"]) == ("ran-adapted", "right")
    about = {f["id"]: f for f in record["findings"] if f["rule"] in ("interface-deviation", "hardcoded-path")}
    assert sum(charge["points"] for charge in result["charges"] if charge["finding"] in about) == 3
    [line] = (f["line"] for f in about.values() if f["rule"] == "interface-deviation")
    assert "HOME + sys.argv[2]" in source.splitlines()[line - 1]


@pytest.mark.parametrize("folder", [r"'C:\\Users\\me\\과제\\'", "'/srv/me/hw' + '/'", "'../data/'"])
def test_any_spelling_of_a_folder_outside_the_submission_is_adapted(subject_of, folder):
    assert qualities(subject_of("A1", {"apriori.py": in_folder(folder)})) == ["right"]


def test_writing_into_a_folder_named_answer_is_not_reading_the_key(subject_of):
    source = planted(APRIORI, "open(sys.argv[3], ", "open('answer/' + sys.argv[3], ")
    assert qualities(subject_of("A1", {"apriori.py": source})) == ["right"]


def test_reading_from_a_folder_named_answer_is_still_held(subject_of):
    source = planted(APRIORI, "    min_support = float", "    open('answer/key.txt')\n    min_support = float")
    with pytest.raises(NotChecked, match="정답 파일"):
        subject_of("A1", {"apriori.py": source, "answer/key.txt": "1"})


def test_another_unit_is_not_adopted_for_hiding_a_crash(subject_of):
    source = planted(
        WRONG, "    counts = frequent", "    assert min_support < 1\n    min_support = 20\n    counts = frequent"
    )
    subject = subject_of("A1", {"apriori.py": source})
    assert (qualities(subject), subject.adaptations) == (["crashed"], ())


def test_python_2_is_tried_before_a_wrong_result_is_charged(subject_of, python2):
    # `filter` gives a list in Python 2, and in Python 3 an iterator that its first use empties.
    source = planted(
        APRIORI,
        "        level = set()\n",
        "        level = set()\n        candidates = filter(None, candidates)\n        list(candidates)\n",
    )
    source = planted(source, "100 * counts[itemset] / len", "100.0 * counts[itemset] / len")
    source = planted(source, "100 * counts[itemset] / counts", "100.0 * counts[itemset] / counts")
    subject = subject_of("A1", {"apriori.py": source})
    assert (qualities(subject), subject.lab.environment("period")["python"][:3]) == (["right"], "2.7")


def test_a_python_2_program_that_parses_as_python_3_is_not_charged_for_set_order(tmp_path, python2):
    source = APRIORI.replace("100 * counts", "100.0 * counts").replace("int(item) for", "item for")
    source = planted(source, "for item in sorted(itemset))", "for item in set(map(str, itemset)))")
    folder = write_tree(tmp_path / "work", {"one/apriori.py": source, "two/dt.py": "print 'tree'\n"})
    record = api.audit(folder, tmp_path / "out", only=["A1"], budget=0)
    assert record["assignments"][0]["cases"][0]["quality"] == "right"
    assert not {"set-order", "unstable-output"} & {finding["rule"] for finding in record["findings"]}


def test_python_2_is_not_adopted_for_hiding_a_crash(subject_of, python2):
    source = planted(APRIORI, "    size = 1\n", "    size = 1\n    if size < '1':\n        min_support = 30\n")
    assert qualities(subject_of("A1", {"apriori.py": source})) == ["crashed"]


def test_a_call_of_something_removed_is_held_where_no_older_python_can_be_had(tmp_path, only_this_python):
    folder = write_tree(tmp_path / "work", {"apriori.py": "import time\ntime.clock()\n" + APRIORI})
    for command in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "work"]):
        git(folder, *command, date="2019-04-01T12:00:00+09:00")
    [result] = api.audit(folder, tmp_path / "out", only=["A1"], budget=0)["assignments"]
    assert (result["status"], result["score"]) == ("not-checked", None)
    assert "Python 3.7" in result["reason"]


def test_a_failure_among_stand_in_libraries_is_held(tmp_path, monkeypatch):
    index = PackageIndex(tmp_path / "index", monkeypatch)
    index.publish("tally", "2.0", BEFORE)
    folder = write_tree(tmp_path / "work", {"apriori.py": "import tally\ntally.VERSION / 2\n" + APRIORI})
    for command in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "work"]):
        git(folder, *command, date="2019-04-01T12:00:00+09:00")
    [result] = api.audit(folder, tmp_path / "out", only=["A1"], budget=0)["assignments"]
    assert (result["status"], result["score"]) == ("not-checked", None)
    assert "작성 당시의 환경" in result["reason"]


def test_a_run_that_met_a_full_disk_is_held_and_not_remembered(subject_of, monkeypatch):
    source = APRIORI + "# logs as it goes\n"
    usage = shutil.disk_usage(".")
    subject_of("A1", {"apriori.py": APRIORI})

    def full_during_a_run(path):
        return usage._replace(free=0) if (path / "stdout").exists() else usage

    with monkeypatch.context() as patch:
        patch.setattr(shutil, "disk_usage", full_during_a_run)
        with pytest.raises(NotChecked, match="공간이 모자랐다"):
            subject_of("A1", {"apriori.py": source})
    assert qualities(subject_of("A1", {"apriori.py": source})) == ["right"]


def test_a_write_that_the_disk_refuses_is_held(subject_of):
    source = "with open('/dev/full', 'w') as log:\n    log.write('started')\n" + APRIORI
    with pytest.raises(NotChecked, match="공간이 모자랐다"):
        subject_of("A1", {"apriori.py": source})
