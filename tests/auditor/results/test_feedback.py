import shutil
import zipfile

from auditor.cli import main
from tests.support.repositories import write_tree
from tests.support.word_count import COURSE, RIGHT

SECRET = "zanzibar"
HIDDEN = (
    '\n[[assignments.cases]]\nid = "h"\nhidden = true\nargs = ["text.txt", "counts.txt"]\ninputs."text.txt" = "h.txt"\n'
)


def test_a_hidden_case_stays_out_of_the_archive_though_the_program_repeats_it(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(COURSE.parent, tmp_path, dirs_exist_ok=True))
    telltale = RIGHT + "if len(words) == 1:\n    raise ValueError(words)\n"
    course = COURSE.read_text(encoding="utf-8") + HIDDEN
    write_tree(tmp_path, {"course.toml": course, "h.txt": SECRET, "kim/wordcount.py": telltale})
    assert main(["audit", "kim", "--out", "out", "--course", "course.toml", "--budget", "0"]) == 0
    assert main(["feedback", "out", "--out", "back.zip"]) == 0
    with zipfile.ZipFile("back.zip") as archive:
        [report] = [archive.read(name).decode() for name in archive.namelist()]
    assert "<code>h</code>" in report and SECRET not in report
