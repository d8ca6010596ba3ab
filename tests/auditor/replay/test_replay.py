import json
import shutil
import zipfile

import pytest

from auditor.cache.storage import cache_root, digest
from auditor.cli import main
from auditor.lab.execution import execute
from auditor.lab.recipe import Recipe
from auditor.lab.workshop import Performed
from auditor.replay.bundle import bundle_files
from auditor.results.output import write_files
from auditor.runtimes.provider import Runtimes
from auditor.sandbox.choose import choose_sandbox
from reports.record.model import AssignmentResult, Audit, CaseResult, Rubric, Settings, Submission, dump_audit
from rules.finding import Evidence, Figure, Finding, Series
from rules.source.project import Project
from tests.support.package_index import AFTER, BEFORE, THEN, PackageIndex

COPY = "import sys\nopen('out.txt', 'w').write(open(sys.argv[1]).read() + '0.1234567')"


@pytest.fixture
def index(tmp_path, monkeypatch):
    return PackageIndex(tmp_path / "index", monkeypatch)


@pytest.fixture
def audited(index, tmp_path):
    """Runs a program once, and saves an audit whose finding `proof` cites that run."""

    def make(source=COPY, written=THEN, name="audit"):
        code, sandbox = {"hw/main.py": source.encode()}, choose_sandbox()
        runtime = next(Runtimes(sandbox).candidates(Project(code), "hw/main.py", written))
        inputs, environment = {"hw/in.txt": b"seen\n"}, runtime.environment
        recipe = Recipe(code=code, entry="hw/main.py", environment=environment, args=("in.txt",), inputs=inputs)
        performed = Performed(recipe, execute(recipe, runtime, sandbox, 10, 1024), 10)
        common = {"rule": "run-failure", "title": "제목\x1b[2J", "severity": "major", "basis": "proven"}
        evidence = Evidence("실행", "python main.py in.txt", recipe.key, performed.product.ending)
        spread = Figure("spread", "RMSE", (Series("시드", (1.0, 2.0, 3.0)),))
        case = CaseResult(id="one", status="ran", run=recipe.key)
        audit = Audit(
            submission=Submission(name="sample", kind="folder", audited="files", fingerprint=""),
            settings=Settings(version="0", course="", budget=0, ran=True),
            rubric=Rubric(),
            assignments=[AssignmentResult(id="A1", title="", status="ran", environment=environment, cases=[case])],
            findings=[
                Finding(id="proof", evidence=(evidence,), figures=(spread,), **common),
                Finding(id="prose", **common),
            ],
        )
        files = bundle_files(audit, {recipe.key: performed, "uncited": performed}, 1024)
        write_files(tmp_path / name, files | {"audit.json": dump_audit(audit)})
        return tmp_path / name

    return make


def tamper(folder, part, change):
    path = folder / "bundle/manifest.json"
    manifest = json.loads(path.read_text())
    next(iter(manifest[part].values())).update(change)
    path.write_text(json.dumps(manifest))


def expect_output(folder, data):
    with zipfile.ZipFile(folder / "bundle/files.zip", "a") as archive:
        archive.writestr(digest(data), data)
    tamper(folder, "expected", {"results": {"out.txt": digest(data)}})


def test_a_copied_folder_replays_with_an_empty_cache(index, audited, tmp_path, capsys):
    index.publish("tally", "1.0", BEFORE)
    index.publish("tally", "2.0", AFTER)
    copy = shutil.copytree(
        audited(f"import tally\n{COPY}\nprint(tally.VERSION, file=open('v', 'w'))"), tmp_path / "copy"
    )
    shutil.rmtree(cache_root())
    assert main(["replay", str(copy), "proo"]) == main(["replay", str(copy), "A1"]) == 0
    shown = capsys.readouterr().out
    assert "`v`: 바이트까지 같음" in shown and "\x1b" not in shown


def test_every_run_has_a_fingerprint_and_only_cited_ones_are_bundled(audited):
    folder = audited()
    record, manifest = (json.loads((folder / name).read_text()) for name in ("env.json", "bundle/manifest.json"))
    assert len(record["runs"]) == 2 and set(record["runs"].values()) == set(record["environments"])
    assert [len(manifest[part]) for part in ("code", "environment", "data", "settings", "expected")] == [1] * 5
    assert [(score["runs"], score["mean"], score["spread"]) for score in manifest["scores"]] == [(3, 2, 1)]


def test_a_crash_must_come_again_at_its_line(audited, capsys):
    folder = audited("\n1 / 0")
    assert main(["replay", str(folder), "proof"]) == 0
    assert "hw/main.py:2" in capsys.readouterr().out
    tamper(folder, "expected", {"failure": {"kind": "KeyError", "message": ""}})
    assert main(["replay", str(folder), "proof"]) == 1


@pytest.mark.parametrize(
    ("recorded", "status", "words"), [(b"other\n0.1234567", 1, "첫 차이는 1행"), (b"seen\n0.1234568", 0, "부동소수점")]
)
def test_another_output_is_told_from_rounding(audited, capsys, recorded, status, words):
    expect_output(folder := audited(), recorded)
    assert main(["replay", str(folder), "proof"]) == status
    assert words in capsys.readouterr().out


def test_a_run_that_varies_by_itself_is_not_judged(audited, capsys):
    assert main(["replay", str(audited("import uuid\nprint(uuid.uuid4())")), "proof"]) == 1
    assert "판정할 수 없다" in capsys.readouterr().out


@pytest.mark.parametrize(("name", "words"), [("pro", "여러"), ("absent", "proof"), ("prose", "증거가 없다")])
def test_an_id_that_cannot_be_replayed_is_explained(audited, capsys, name, words):
    assert main(["replay", str(audited()), name]) == 2
    assert words in capsys.readouterr().err


def test_a_bundle_is_not_trusted(audited, tmp_path, capsys):
    original, empty = audited(), digest(b"")
    changes = [
        ("data", {"files": {"../../escaped": empty}}),
        ("data", {"files": {str(tmp_path / "escaped"): empty}}),
        ("data", {"files": {"hw": empty}}),
        ("data", {"files": {"hw/in.txt": "lost"}}),
        ("code", {"entry": "/bin/sh"}),
        ("settings", {"folders": ["../../escaped"]}),
        ("settings", {"import_root": "/"}),
        ("settings", {"instruments": [str(tmp_path / "escaped")]}),
        ("settings", {"args": ["\0"]}),
        ("settings", {"conditions": {"locale": "\0"}}),
        ("settings", {"cpu_limit": float("nan")}),
        ("settings", {"memory_mib": "much"}),
        ("environment", {"packages": {"-r": "1"}}),
    ]
    for number, (part, change) in enumerate(changes):
        tamper(folder := shutil.copytree(original, tmp_path / str(number)), part, change)
        assert main(["replay", str(folder), "proof"]) == 2, change
    assert "Traceback" not in capsys.readouterr().err and not list(tmp_path.glob("escaped*"))


def test_altered_cut_and_missing_files_are_named(audited, capsys):
    path = (folder := audited()) / "bundle/files.zip"
    with zipfile.ZipFile(path) as archive:
        names = archive.namelist()
    with zipfile.ZipFile(path, "w") as archive:
        for name in names:
            archive.writestr(name, b"print('altered')")
    for damage, words in [(int, "해시"), (lambda: path.write_bytes(b"PK"), "풀 수 없다"), (path.unlink, "묶음이 없다")]:
        damage()
        assert main(["replay", str(folder), "proof"]) == 2
        assert words in capsys.readouterr().err


def test_env_diff_names_the_library_that_differs(index, audited, capsys):
    index.publish("tally", "1.0", BEFORE)
    index.publish("tally", "2.0", AFTER)
    old, new = audited("import tally", THEN, "old"), audited("import tally", AFTER, "new")
    assert main(["env", "diff", str(old), f"{old}/env.json"]) == 0
    for suffix in ("", ":A1", ":uncited"):
        assert main(["env", "diff", f"{old}{suffix}", f"{new}{suffix}"]) == 1
        assert ["tally", "1.0", "2.0"] in [line.split() for line in capsys.readouterr().out.splitlines()]
    assert main(["env", "diff", f"{old}:A9", f"{new}:A1"]) == main(["env", "diff", f"{old}:A1", str(new)]) == 2


@pytest.mark.parametrize(
    ("content", "words"),
    [("{", "JSON"), ("[" * 99_999, "JSON"), ("{}", "auditor 항목"), ('{"format": 2}', "업그레이드")],
    ids=["cut", "nested", "empty", "newer"],
)
def test_a_bad_record_gets_a_clear_error(tmp_path, capsys, content, words):
    (tmp_path / "env.json").write_text(content)
    assert main(["env", "diff", str(tmp_path), str(tmp_path)]) == 2
    assert words in capsys.readouterr().err
