"""Archives under odd names, with odd members, and those that hold a whole class."""

import gzip
import io
import shutil
import tarfile
import tracemalloc
import zipfile
from datetime import datetime

import py7zr
import pytest

from auditor.intake import limits
from auditor.intake.archive import extract
from auditor.intake.submission import Selection, open_submission
from auditor.intake.unpacking import unpack_download
from tests.support.repositories import commit_trees, write_tree, zipped

PROGRAM = b"print(1)\n"


def contents(source, selection=None):
    with open_submission(str(source), selection) as opened:
        return dict(opened.files), opened.files.unopened


def tar_of(*members):
    """Each member is a name with its content, or with the type and target of a link."""
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as archive:
        for name, content in members:
            entry = tarfile.TarInfo(name)
            if isinstance(content, bytes):
                entry.size = len(content)
                archive.addfile(entry, io.BytesIO(content))
            else:
                entry.type, entry.linkname = content
                archive.addfile(entry)
    return packed.getvalue()


@pytest.mark.parametrize("alone", [True, False])
@pytest.mark.parametrize("name", ["hw1.tar (1).gz", "hw1.gz", "hw1.zipx", "hw1", "hw1.zip.txt", "hw1.7z", "hw1.py.gz"])
def test_an_archive_is_opened_by_its_content(tmp_path, name, alone):
    packed = zipped(tmp_path / "made.zip", {"hw1.py": PROGRAM}).read_bytes()
    if name.endswith(".gz"):
        packed = gzip.compress(PROGRAM) if name == "hw1.py.gz" else tar_of(("hw1.py", PROGRAM))
    upload = write_tree(tmp_path / "upload", {name: packed})
    [(path, content)] = contents(upload / name if alone else upload)[0].items()
    assert (path.rpartition("/")[2], content) == ("hw1.py", PROGRAM)


def test_documents_models_and_compressed_tables_stay_files(tmp_path):
    packed = zipped(tmp_path / "made.zip", {"code/model.py": PROGRAM}).read_bytes()
    tree = {"report.docx": packed, "model.pt": packed, "train.csv.gz": gzip.compress(b"1,2\n"), "a.ipynb": b"{}"}
    assert contents(write_tree(tmp_path / "upload", tree)) == (tree, {})


def test_a_hard_link_is_its_file_and_a_symbolic_link_is_named_and_not_followed(tmp_path):
    secret = write_tree(tmp_path, {"secret.py": "secret"}) / "secret.py"
    links = {"hw1.py": (tarfile.LNKTYPE, "copy.txt"), "hw2.py": (tarfile.SYMTYPE, str(secret))}
    links["hw3.py"] = (tarfile.LNKTYPE, str(secret))
    write_tree(tmp_path, {"a.tgz": tar_of(("copy.txt", PROGRAM), *links.items())})
    files, unopened = contents(tmp_path / "a.tgz")
    assert (files, list(unopened)) == ({"copy.txt": PROGRAM, "hw1.py": PROGRAM}, ["hw2.py", "hw3.py"])


def test_hard_links_count_towards_the_size(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_TOTAL_BYTES", 2 * len(PROGRAM))
    write_tree(tmp_path, {"a.tgz": tar_of(("a", PROGRAM), *((name, (tarfile.LNKTYPE, "a")) for name in "bc"))})
    with pytest.raises(limits.TooLarge):
        extract(tmp_path / "a.tgz", tmp_path / "target")


@pytest.mark.parametrize(
    "raw", ["résumé.txt".encode("cp437"), "報告ß.txt".encode("gb18030"), "ﾒﾓ①.txt".encode("cp932")]
)
def test_a_name_in_any_encoding_is_no_reason_to_refuse(tmp_path, raw):
    folder = "과제".encode("cp949")
    path = zipped(tmp_path / "a.zip", {"ffff/" + "x" * len(raw): "notes", "ffff/hw1.py": PROGRAM})
    path.write_bytes(path.read_bytes().replace(b"x" * len(raw), raw).replace(b"ffff/", folder + b"/"))
    files = contents(path)[0]
    assert (files["hw1.py"], len(files)) == (PROGRAM, 2)


def test_names_that_collide_or_are_too_long_lose_no_file(tmp_path):
    names = ["12:30 notes.txt", "src", "src/a.py", "./b.py", "../b.py", "가" * 100 + ".py", "가" * 101 + ".py"]
    files = contents(zipped(tmp_path / "a.zip", {name: name for name in names}))[0]
    assert sorted(files.values()) == sorted(name.encode() for name in names)


def test_a_7z_file_is_not_held_in_memory(tmp_path):
    size, count = 2 << 20, 24
    with py7zr.SevenZipFile(tmp_path / "a.7z", "w", filters=[{"id": py7zr.FILTER_LZMA2, "preset": 0}]) as archive:
        for number in range(count):
            archive.writestr(bytes(size), f"data/{number}.txt")
        archive.writestr(b"", "data/empty.txt")
    tracemalloc.start()
    try:
        with open_submission(str(tmp_path / "a.7z")) as opened:
            peak = tracemalloc.get_traced_memory()[1]
            assert sorted(blob.size for blob in opened.files.blobs.values()) == [0, *[size] * count]
    finally:
        tracemalloc.stop()
    assert peak < size * count / 2


@pytest.mark.parametrize(
    "change", [{"a.py": "new"}, {"ignored/b.py": "new"}, {"a.py": "new", ".git/refs/heads/main": "0"}]
)
def test_what_was_uploaded_is_graded_and_not_its_last_commit(tmp_path, change):
    commit_trees(tmp_path / "work", [{"a.py": "old", ".gitignore": "ignored/\n"}])
    upload = shutil.make_archive(tmp_path / "upload", "zip", write_tree(tmp_path / "work", change))
    assert b"new" in contents(upload)[0].values()


def test_an_upload_that_equals_its_last_commit_keeps_its_deadline(tmp_path):
    commit_trees(tmp_path / "work", [{"a.py": "first"}, {"a.py": "second"}])
    upload = shutil.make_archive(tmp_path / "upload", "zip", tmp_path / "work")
    assert contents(upload, Selection(datetime.fromisoformat("2026-01-01T23:00+09:00")))[0] == {"a.py": b"first"}


@pytest.mark.parametrize("kind", ["zip", "tgz"])
def test_the_limits_bind_each_submission_of_a_download(tmp_path, monkeypatch, kind):
    monkeypatch.setattr(limits, "MAX_FILES", 3)
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 100)
    tree = {f"class/{who}/{number}.py": PROGRAM for who in ("a", "b: c", "many", "video") for number in range(3)}
    del tree["class/video/2.py"]
    tree |= {"class/many/3.py": PROGRAM, "class/video/demo.mp4": bytes(101), "class/big.py": bytes(101)}
    archive = tmp_path / f"download.{kind}"
    zipped(archive, tree) if kind == "zip" else archive.write_bytes(tar_of(*tree.items()))
    download = unpack_download(archive, tmp_path / "target")
    assert sorted(download.refused) == ["big.py", "many", "video"]
    assert "demo.mp4" in download.refused["video"]
    held = {child.name: len(list(child.rglob("*"))) for child in download.root.iterdir()}
    assert held == {"a": 3, "b: c": 3, "big.py": 0, "many": 0, "video": 0}


def test_a_damaged_member_of_a_download_holds_only_its_submission(tmp_path):
    archive = zipped(tmp_path / "d.zip", {"a/1.py": PROGRAM, "a/2.py": "spoilt", "b/1.py": PROGRAM})
    archive.write_bytes(archive.read_bytes().replace(b"spoilt", b"SPOILT"))
    assert zipfile.ZipFile(archive).testzip() == "a/2.py"
    download = unpack_download(archive, tmp_path / "target")
    assert list(download.refused) == ["a"]
    assert [path.parent.name for path in download.root.rglob("*.py")] == ["b"]
