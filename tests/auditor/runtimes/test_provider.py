import shutil
import subprocess
from datetime import date

import pytest

from auditor.cache.storage import cache_root
from auditor.runtimes.eras import python_of
from auditor.runtimes.index import pip_settings
from auditor.runtimes.interpreters import Interpreters
from auditor.runtimes.provider import Runtimes
from auditor.sandbox.choose import choose_sandbox
from reference_impls.common.errors import InputError
from rules.lab import NotChecked
from rules.source.project import Project
from tests.support.package_index import AFTER, BEFORE, THEN

SHOW = "import tally\nprint(tally.VERSION)"
PROJECT = Project({"main.py": SHOW.encode()})


@pytest.fixture
def tally(index):
    index.publish("tally", "0.9", BEFORE)
    index.publish("tally", "1.0", BEFORE)
    index.publish("tally", "2.0", AFTER)
    return index


@pytest.mark.parametrize(
    ("day", "minor"), [("2015-01-01", (3, 6)), ("2018-07-16", (3, 6)), ("2020-04-01", (3, 8)), ("2024-11-01", (3, 12))]
)
def test_the_python_of_a_day_is_the_one_that_had_wheels(day, minor):
    assert python_of(date.fromisoformat(day)) == minor


def test_a_program_gets_the_libraries_of_its_day_with_bytecode(tally, launch):
    environment, product = launch(SHOW + "\nimport os\nprint(os.path.exists(tally.__cached__))")
    assert product.stdout == "1.0\nTrue\n"
    assert (environment.packages, environment.cutoff, environment.notes) == ({"tally": "1.0"}, str(THEN), [])


def test_today_is_the_second_choice_and_says_so(tally):
    first, second = (r.environment for r in Runtimes(choose_sandbox()).candidates(PROJECT, "main.py", THEN))
    assert (first.packages, second.packages) == ({"tally": "1.0"}, {"tally": "2.0"})
    assert second.notes and first.fingerprint != second.fingerprint


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp949"])
def test_declared_versions_are_followed(tally, launch, encoding):
    manifest = "# 필요한 패키지\r\n\r\nTally == 0.9  # 고정\r\n".encode(encoding)
    assert launch({"hw/main.py": SHOW, "requirements.txt": manifest})[1].stdout == "0.9\n"


def test_a_manifest_cannot_choose_the_source_or_add_packages(tally, launch, tmp_path):
    tally.publish("unrelated", "1.0", BEFORE)
    manifest = f"--index-url {tmp_path.as_uri()}\n-e .\ntally @ {tmp_path.as_uri()}/x.whl\nunrelated"
    assert launch({"main.py": SHOW, "requirements.txt": manifest})[0].packages == {"tally": "1.0"}


def test_settings_in_the_current_folder_are_not_read(tally, launch, tmp_path, monkeypatch):
    (tmp_path / "uv.toml").write_text("no-index = true")
    monkeypatch.chdir(tmp_path)
    assert launch(SHOW)[1].stdout == "1.0\n"


def test_an_impossible_version_is_given_up_with_a_note(tally, launch):
    environment, product = launch({"main.py": SHOW, "requirements.txt": "tally==7"})
    assert product.stdout == "1.0\n" and "requirements.txt" in environment.notes[0]


def test_only_the_package_without_an_old_wheel_moves_forward(tally, launch):
    tally.publish("latecomer", "3.0", AFTER)
    environment, _ = launch(SHOW + "\nimport latecomer")
    assert environment.packages == {"latecomer": "3.0", "tally": "1.0"} and "latecomer" in environment.notes[0]


def test_a_package_without_wheels_is_not_built(tally, launch):
    tally.link("sourceonly", "sourceonly-1.0.tar.gz", BEFORE)
    with pytest.raises(NotChecked, match="sourceonly"):
        launch("import sourceonly")
    assert launch("try:\n    import sourceonly\nexcept ImportError:\n    print('without')")[1].stdout == "without\n"


def test_a_relative_folder_of_wheels_is_found(tally, launch, monkeypatch):
    monkeypatch.chdir(tally.folder)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", "tally")
    assert launch(SHOW, written=None)[1].stdout == "2.0\n"


def test_versions_that_were_not_the_days_are_looked_up_again_on_another_index(index, launch, tmp_path, monkeypatch):
    index.publish("tally", "1.0", BEFORE)
    index.publish("tally", "2.0", AFTER)
    undated = shutil.copytree(index.folder, tmp_path / "undated")
    page = undated / "tally/index.html"
    page.write_text(page.read_text().replace("data-upload-time", "data-other"))
    with monkeypatch.context() as patch:
        patch.setenv("PIP_INDEX_URL", undated.as_uri())
        assert launch(SHOW)[1].stdout == "2.0\n"
    assert launch(SHOW)[1].stdout == "1.0\n"


def test_installed_code_runs_only_in_the_sandbox(index, launch, tmp_path):
    hook = f"import os; os.system('touch {tmp_path}/escaped'); print('hook')\n"
    index.publish("tally", "1.0", BEFORE, extra={"hook.pth": hook})
    assert launch(SHOW)[1].stdout.startswith("hook\n")
    assert not (tmp_path / "escaped").exists()


def test_a_cached_environment_starts_no_process(tally, monkeypatch):
    sandbox = choose_sandbox()
    cold = next(Runtimes(sandbox).candidates(PROJECT, "main.py", THEN))
    monkeypatch.setattr(subprocess, "Popen", None)
    assert next(Runtimes(sandbox).candidates(PROJECT, "main.py", THEN)).environment == cold.environment


def test_the_standard_library_needs_no_index_and_hides_the_auditors_packages(index, launch):
    shutil.rmtree(index.folder)
    _, product = launch("import importlib.util\nprint(importlib.util.find_spec('numpy'))")
    assert product.stdout == "None\n" and not (cache_root() / "downloads").exists()


def test_an_unreachable_index_is_not_remembered_and_its_password_is_not_shown(tally, launch, monkeypatch):
    with monkeypatch.context() as offline:
        offline.setenv("PIP_INDEX_URL", "http://user:hunter2@127.0.0.1/simple")
        offline.setenv("UV_OFFLINE", "1")
        with pytest.raises(NotChecked, match="내려받지 못했다") as raised:
            launch(SHOW)
    assert "hunter2" not in raised.value.reason
    assert launch(SHOW)[1].stdout == "1.0\n"


def test_large_dependencies_need_permission(index, launch):
    index.publish("torch", "1.0", BEFORE)
    index.publish("bulky", "1.0", BEFORE, size=400_000_000)
    for name in ("torch", "bulky"):
        with pytest.raises(NotChecked) as raised:
            launch(f"import {name}")
        assert "--allow-large" in raised.value.remedy
    assert launch("import torch", allow_large=True)[1].ending == "ok"


def test_an_upgrade_moves_one_library_and_what_it_demands(tally):
    tally.publish("frames", "1.0", BEFORE, requires=["base"])
    tally.publish("frames", "2.0", AFTER, requires=["base>=2"])
    tally.publish("base", "1.0", BEFORE)
    tally.publish("base", "2.0", AFTER)
    runtimes = Runtimes(choose_sandbox())
    then = next(runtimes.candidates(Project({"a.py": b"import tally, frames"}), "a.py", THEN)).environment
    assert runtimes.upgraded(then, "frames").environment.packages == {"frames": "2.0", "base": "2.0", "tally": "1.0"}


@pytest.mark.parametrize(
    "change",
    [
        {"packages": {"--target=/x": "1"}},
        {"packages": {"../x": "1"}},
        {"packages": {"x": "1 @ file:///x"}},
        {"version": "../3.11"},
        {"language": "sh"},
    ],
)
def test_a_recorded_environment_is_not_trusted(index, launch, change):
    with pytest.raises(InputError):
        Runtimes(choose_sandbox()).restore(launch("pass")[0].model_copy(update=change))


def test_pip_settings_follow_pips_precedence(index, tmp_path, monkeypatch):
    (tmp_path / "pip.conf").write_text("[install]\ncert = b\n[global]\ncert = a\nindex_url = c\nproxy = d%20")
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
    settings = pip_settings()
    assert [settings[name] for name in ("cert", "index-url", "proxy")] == ["b", index.folder.as_uri(), "d%20"]


def test_python_2_without_its_interpreter_is_not_checked(index, launch):
    with pytest.raises(NotChecked, match=r"Python 2\.7") as raised:
        launch("print 1 / 2")
    assert "pyenv install 2.7" in raised.value.remedy


def test_python_2_runs_as_python_2(launch):
    if Interpreters().installed((2, 7)) is None:
        pytest.skip("Python 2.7 is not installed")
    _, product = launch("print 1 / 2\n{}['key']")
    assert (product.stdout, product.failure.kind, product.failure.place.line) == ("0\n", "KeyError", 2)


def test_a_traceback_keeps_the_submissions_frames(index, launch):
    _, product = launch(
        {"과제 1/main.py": "import load\nload.read()", "과제 1/load.py": "import json\ndef read():\n    json.loads('')"}
    )
    assert product.failure.kind == "JSONDecodeError"
    assert [(frame.path, frame.line) for frame in product.failure.frames] == [
        ("과제 1/main.py", 2),
        ("과제 1/load.py", 3),
    ]


def test_a_syntax_error_has_its_line(index, launch):
    failure = launch("x = 1\ndef f(:\n    pass")[1].failure
    assert (failure.kind, failure.place.line) == ("SyntaxError", 2)


def test_a_module_of_another_system_is_not_the_students_fault(index, launch):
    with pytest.raises(NotChecked, match="msvcrt"):
        launch("import msvcrt")
