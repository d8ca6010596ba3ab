import pytest

from auditor.pipeline.request import Correction
from rules.lab import NotChecked
from tests.support.programs import APRIORI, RECOMMENDER, planted

FLAGS = """\
import argparse
parser = argparse.ArgumentParser()
parser.add_argument("--output_file")
parser.add_argument("--input_file")
parser.add_argument("--min_sup")
given = parser.parse_args()
sys.argv[1:] = [given.min_sup, given.input_file, given.output_file]
main()
"""


def ending_with(code):
    return planted(APRIORI, "\nmain()\n", f"\n{code}")


@pytest.mark.parametrize(
    ("source", "kind"),
    [
        (ending_with(FLAGS), "arguments"),
        (ending_with("del sys.argv[1]\nmain()\n"), "arguments"),
        (planted(APRIORI, "float(sys.argv[1])", "float(sys.argv[1]) * 100"), "arguments"),
        (ending_with("sys.argv[1:] = [input(), input(), input()]\nmain()\n"), "stdin"),
        (planted(APRIORI, "open(sys.argv[2])", "open('data-1/' + sys.argv[2])"), "input-folder"),
        (planted(APRIORI, "open(sys.argv[3], ", "open('results/' + sys.argv[3], "), "output-folder"),
        (planted(APRIORI, "open(sys.argv[3], ", "open('my_' + sys.argv[3], "), "output-name"),
        (planted(APRIORI, 'open(sys.argv[3], "w")', "sys.stdout"), "stdout"),
        (ending_with("main()\nopen('answer.txt')\n"), "late-failure"),
    ],
    ids=["flags", "dummy", "fraction", "stdin", "input-folder", "output-folder", "output-name", "stdout", "late"],
)
def test_a_program_runs_unedited_after_an_adaptation_that_is_disclosed(subject_of, source, kind):
    subject = subject_of("A1", {"apriori.py": source})
    assert [(trial.produced, trial.verdict.quality) for trial in subject.required] == [(True, "right")]
    assert kind in [adaptation.kind for adaptation in subject.adaptations]


def test_a_program_that_follows_the_handout_needs_none(subject_of):
    assert subject_of("A1", {"apriori.py": APRIORI}).adaptations == ()


def test_an_abandoned_try_gives_way_to_the_program_that_works(subject_of):
    broken = planted(APRIORI, "    size = 1\n", "    raise NotImplementedError\n")
    assert subject_of("A1", {"apriori.py": broken, "final.py": APRIORI}).entry == "final.py"


def test_the_ta_can_spell_out_the_call(subject_of):
    source = ending_with("assert sys.argv.pop() == 'go'\nmain()\n")
    subject = subject_of("A1", {"apriori.py": source}, corrections={"A1": Correction(call="{0} {1} {2} go")})
    assert subject.required[0].verdict.quality == "right"


def test_a_program_with_its_settings_fixed_in_the_source_is_not_called_wrong(subject_of):
    source = APRIORI.replace("sys.argv[1]", "9").replace("sys.argv[2]", "'input.txt'")
    with pytest.raises(NotChecked, match="인자를 읽지 않아"):
        subject_of("A1", {"apriori.py": source.replace("sys.argv[3]", "'output.txt'")})


@pytest.mark.parametrize("stub", ["print(sys.argv)", "open(sys.argv[3], 'w')"])
def test_a_stub_that_prints_or_leaves_an_empty_file_has_no_result(subject_of, stub):
    subject = subject_of("A1", {"apriori.py": f"import sys\n{stub}\n"})
    assert ([trial.produced for trial in subject.required], list(subject.adaptations)) == ([False], [])


def test_a_program_that_hardly_names_its_subject_is_found_by_running_it(subject_of):
    assert subject_of("A4", {"x.py": RECOMMENDER}).entry == "x.py"


def test_a_helper_that_mentions_the_subject_is_no_submission(subject_of):
    with pytest.raises(NotChecked, match="찾지 못했다"):
        subject_of("A4", {"x.py": "import sys\nprint('rating', sys.argv)\n"})
