import json
import os
import subprocess
import sys
import unicodedata

import pytest

from auditor.cli import main
from tests.support.documents import docx, notebook, pdf
from tests.support.repositories import commit_trees, git, write_tree

TYPO = """\
def best(scores):
    # 가장 큰 값
    highest = 0
    for score in scores:
        if score > highest:
            hihgest = score
    return highest


print(best([1, 2]))
"""
MENDED = TYPO.replace("hihgest", "highest")
TIMER = "start = 0\n\n\ndef begin(now):\n    start = now\n\n\ndef since(now):\n    return now - start\n"


@pytest.fixture
def check(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(tree, *arguments):
        write_tree(tmp_path, tree)
        status = main(["check", *arguments])
        printed = capsys.readouterr()
        return status, printed.out + printed.err

    return run


@pytest.fixture
def found(check):
    def run(tree, *arguments):
        findings = json.loads(check(tree, "--format", "json", *arguments)[1])["findings"]
        return [(finding["rule"], finding["path"]) for finding in findings]

    return run


def test_text_shows_the_code_the_reason_and_the_fix(check):
    status, text = check({"main.py": TYPO})
    lines = text.splitlines()
    assert status == 1
    assert lines[0].startswith("main.py:6: ")
    assert "[lost-assignment]" in lines[0]
    assert any(line.startswith("  >    6 |") and line.endswith("hihgest = score") for line in lines)
    assert "\n  이유: " in text
    assert "\n  수정: " in text


def test_clean_code_passes_and_is_not_run(check, tmp_path):
    assert check({"main.py": "open('ran', 'w').close()\n"}) == (0, "파일 1개를 검사했다. 지적할 것이 없다.\n")
    assert not (tmp_path / "ran").exists()


def test_a_note_is_shown_but_does_not_block(check):
    status, text = check({"main.py": "import scipy\nprint(scipy)\n"})
    assert status == 0
    assert "[undeclared-dependency]" in text


def test_it_sees_other_files_and_reports_on_those_given(found):
    tree = {"lib/tool.py": "def add(a, b):\n    return a + b\n" + TYPO, "main.py": "from lib.tool import add\nadd(1)\n"}
    assert found(tree, "main.py") == [("call-mismatch", "main.py")]


def test_a_package_outside_the_working_folder_imports_itself(found, tmp_path, monkeypatch):
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / "elsewhere")
    tree = {"pkg/__init__.py": "def f(): ...\n", "pkg/use.py": "from pkg import f\nf(1)\n", "neighbour.py": TYPO}
    assert found(tree, "../pkg") == [("call-mismatch", "pkg/use.py")]


def test_a_folder_means_what_git_tracks_and_new_sources(found, tmp_path):
    commit_trees(tmp_path, [{".gitignore": "ignored.py", ".DS_Store": "", "gone.py": TYPO}])
    (tmp_path / "gone.py").unlink()
    tree = {"ignored.py": TYPO, "new.py": TYPO, "hw/.DS_Store": ""}
    assert found(tree) == [("committed-junk", ".DS_Store"), ("lost-assignment", "new.py")]
    assert found({}, "ignored.py") == [("lost-assignment", "ignored.py")]


def test_the_repositorys_configuration_runs_nothing(found, tmp_path):
    commit_trees(tmp_path, [{"main.py": MENDED}])
    git(tmp_path, "config", "core.fsmonitor", "touch ran; false")
    assert found({}) == []
    assert not (tmp_path / "ran").exists()


def test_paths_are_nfc_from_the_root_in_json_and_from_here_in_text(check, found, tmp_path, monkeypatch):
    name = unicodedata.normalize("NFD", "과제 [1].py")
    commit_trees(tmp_path, [{f"hw/{name}": TYPO}])
    monkeypatch.chdir(tmp_path / "hw")
    assert found({}, name) == [("lost-assignment", "hw/과제 [1].py")]
    assert check({}, name)[1].startswith("과제 [1].py:6:")


def test_documents_and_notebooks_show_their_own_line(check):
    tree = {"r.pdf": pdf("표지", "python a.py"), "r.docx": docx("python b.py"), "n.ipynb": notebook("글", (TYPO, ""))}
    text = check(tree)[1]
    for expected in ("r.pdf (2쪽, 1행):", "| python a.py", "r.docx (1번째 문단):", "| python b.py"):
        assert expected in text
    assert "n.ipynb (셀 2, 6행):" in text
    assert "hihgest = score" in text


def test_an_unreadable_file_is_listed_and_does_not_block(check):
    status, text = check({"main.py": MENDED, "report.pdf": b"broken", "n.ipynb": "{"})
    assert status == 0
    assert text.count("검사하지 못함") == 2


def test_code_cannot_drive_the_terminal(check):
    text = check({"main.py": TYPO.replace("= score", "= score  # \x1b[2J")})[1]
    assert "\x1b" not in text
    assert "\\x1b[2J" in text


@pytest.mark.parametrize(
    "tree",
    [
        {"main.py": TYPO.replace("= score", "= score  # auditor: ignore[lost-assignment]")},
        {"main.py": TYPO, "pyproject.toml": '[tool.auditor]\nignore = ["lost-assignment"]'},
        {"main.py": TYPO, "pyproject.toml": '[tool.auditor]\nexclude = ["main.py"]'},
    ],
)
def test_what_is_silenced_neither_blocks_nor_is_fixed(check, tmp_path, tree):
    status, text = check(tree, "--fix", "main.py")
    assert status == 0
    assert "lost-assignment" not in text
    assert (tmp_path / "main.py").read_bytes() == tree["main.py"].encode()


@pytest.mark.parametrize(
    ("tree", "arguments", "cause"),
    [
        ({}, ["absent.py"], "absent.py"),
        ({"pyproject.toml": '[tool.auditor]\nignore = ["set-ordre"]'}, [], "set-ordre"),
        ({}, ["--diff", "--format", "json"], "--diff"),
    ],
)
def test_bad_input_names_its_cause(check, tree, arguments, cause):
    status, text = check(tree, *arguments)
    assert status == 2
    assert cause in text


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("cp949", "\r\n")])
def test_fix_makes_several_changes_and_keeps_the_rest(check, tmp_path, encoding, newline):
    def saved(text):
        return text.replace("\n", newline).encode(encoding)

    tail = "begin(1)\nprint(since(2))\n"
    write_tree(tmp_path, {"main.py": saved(TIMER + TYPO + TYPO.replace("best", "top") + tail), "other.py": TYPO})
    (tmp_path / "main.py").chmod(0o750)
    status, text = check({}, "--fix", "main.py")
    timer = TIMER.replace("    start = now", "    global start\n    start = now")
    assert (tmp_path / "main.py").read_bytes() == saved(timer + MENDED + MENDED.replace("best", "top") + tail)
    assert (status, text.count("고침: ")) == (0, 3)
    assert (tmp_path / "other.py").read_bytes() == TYPO.encode()
    assert sorted(os.listdir(tmp_path)) == ["main.py", "other.py"]
    assert os.name == "nt" or (tmp_path / "main.py").stat().st_mode & 0o777 == 0o750


def test_a_misspelling_that_is_only_suspected_is_not_fixed(check, tmp_path):
    source = TYPO.replace("hihgest", "highests")
    status, printed = check({"a.py": source}, "--fix")
    assert (status, "highests" in printed, (tmp_path / "a.py").read_text()) == (0, True, source)


def test_a_fix_that_cannot_be_saved_loses_nothing(check, tmp_path, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("shutil.copymode", full)
    status, text = check({"main.py": TYPO}, "--fix")
    assert (status, "고침: " in text, "No space left" in text) == (1, False, True)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [TYPO.encode()]


def test_diff_changes_nothing_and_git_applies_it(check, tmp_path):
    commit_trees(tmp_path, [{"main.py": TYPO}])
    status, patch = check({}, "--diff")
    assert (status, git(tmp_path, "status", "--short")) == (1, "")
    git(tmp_path, "apply", stdin=patch)
    assert (tmp_path / "main.py").read_bytes() == MENDED.encode()


def test_the_hook_imports_nothing_heavy_and_nothing_that_only_linux_has(tmp_path):
    closed = {"fast.pyx": "cdef int n = 1\n", "report.pdf": pdf("글"), "report.docx": docx("글")}
    commit_trees(tmp_path, [closed | {"main.py": "import numpy, fast\n" + TYPO, "README.md": "`python main.py`"}])
    script = "import sys; from auditor.cli import main; print(main(['check', 'main.py', 'README.md']), *sys.modules)"
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, encoding="utf-8")
    status, *modules = done.stdout.splitlines()[-1].split()
    assert (status, "rules.checks.code.lost_assignment" in modules) == ("1", True)
    heavy = {"pandas", "scipy", "git", "libcst", "numpy", "pydantic", "jinja2", "rich", "matplotlib", "psutil"}
    assert not (heavy | {"Cython", "pypdfium2", "docx", "resource", "auditor.sandbox"}) & set(modules)


def test_an_unsafe_fix_is_shown_and_marked_but_not_made(check, tmp_path):
    source = TYPO + 'open("all.csv", "a").write("1")\n'
    commit_trees(tmp_path, [{"main.py": source}])
    findings = json.loads(check({}, "--format", "json")[1])["findings"]
    assert [(found["fix"]["safe"], "+++" in found["fix"]["diff"]) for found in findings] == [
        (True, True),
        (False, True),
    ]
    patch = check({}, "--diff")[1]
    assert patch.index("highest = score") < patch.index("unsafe") < patch.index("'w'")
    check({}, "--fix")
    assert (tmp_path / "main.py").read_text(encoding="utf-8") == source.replace("hihgest", "highest")
    git(tmp_path, "checkout", ".")
    git(tmp_path, "apply", stdin=patch)
    assert check({})[0] == 0


def test_sarif_finds_the_line_of_a_cell_in_the_notebooks_file(check):
    cells = [{"cell_type": "markdown", "source": ["글"]}, {"cell_type": "code", "source": ["x = 1\n", "print(y)"]}]
    text = json.dumps({"cells": cells}, indent=1)
    (result,) = json.loads(check({"n.ipynb": text}, "--format", "sarif")[1])["runs"][0]["results"]
    assert "print(y)" in text.split("\n")[result["locations"][0]["physicalLocation"]["region"]["startLine"] - 1]


def test_a_venv_made_in_the_homework_folder_hides_only_itself(found):
    assert found({"hw/pyvenv.cfg": "", "hw/lib/x.py": TYPO, "hw/a.py": TYPO}) == [("lost-assignment", "hw/a.py")]
