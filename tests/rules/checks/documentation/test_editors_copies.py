"""A document is held against the student's own file, and not against an editor's copy of it."""

from rules.checks.documentation.doc_wrong_default import RULE
from rules.examples import example_files
from rules.source.project import Project
from rules.static import run_static


def test_the_real_file_is_cited_before_its_automatic_copy():
    code = "EPOCHS = 20\nfor epoch in range(EPOCHS):\n    print(epoch)\n"
    files = {".ipynb_checkpoints/main-checkpoint.py": code, "main.py": code, "README.md": "`EPOCHS`의 기본값은 5이다."}
    (found,) = run_static(Project(example_files(files)), [RULE])
    assert [place.path for place in found.related] == ["main.py"]
