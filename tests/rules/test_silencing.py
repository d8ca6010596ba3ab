import pytest

from reference_impls.common.errors import InputError
from rules.examples import example_files
from rules.finding import Finding
from rules.silencing import mark_silenced, read_settings
from rules.source.project import Project
from tests.support.documents import notebook


def silenced(files, path="hw/main.py", line=2, cell=None):
    found = Finding(rule="set-order", title="", severity="minor", basis="read", path=path, line=line, cell=cell)
    [marked] = mark_silenced(Project(example_files(files)), [found])
    assert marked.id == found.id
    return marked.silenced


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("a\nb  # auditor: ignore[set-order]", True),
        ("a\r\nb  # noqa  #auditor:ignore[unused-option, set-order] 이유", True),
        ("# auditor: ignore[set-order]\nb", True),
        ("a\nb\n# auditor: ignore-file[set-order]", True),
        ("a\nb  # auditor: ignore[set-order]".encode("utf-16"), True),
        ("a  # auditor: ignore[set-order]\nb", False),
        ("a\nb  # auditor: ignore[unused-option]", False),
        ("a\nb  # auditor: ignore", False),
    ],
)
def test_comments(source, expected):
    assert silenced({"hw/main.py": source}) == expected


def test_comments_in_markdown_and_in_the_right_cell():
    assert silenced({"a.md": "<!-- auditor: ignore[set-order] -->\n글"}, "a.md")
    cells = {"a.ipynb": notebook(("a\nb", ""), ("a\nb  # auditor: ignore[set-order]", ""))}
    assert [silenced(cells, "a.ipynb", cell=cell) for cell in (1, 2)] == [False, True]


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ('ignore = ["set-order"]', True),
        ('ignore = ["unused-option"]', False),
        ('exclude = ["./hw/"]', True),
        ('exclude = ["h"]', False),
        ('per-file-ignores = {"hw/*.py" = ["set-order"]}', True),
        ('per-file-ignores = {"main.py" = ["set-order"]}', True),
        ('per-file-ignores = {"other.py" = ["set-order"]}', False),
        ('ignore = "set-order"', False),
    ],
)
def test_settings(table, expected):
    assert silenced({"pyproject.toml": f"[tool.auditor]\n{table}", "hw/main.py": ""}) == expected


@pytest.mark.parametrize(
    ("table", "cause"),
    [("ignore = [", "TOML"), ("ignor = []", "`ignor`"), ("exclude = [1]", "목록"), ("per-file-ignores = []", "표")],
)
def test_bad_settings_name_their_cause(table, cause):
    with pytest.raises(InputError, match=cause):
        read_settings({"pyproject.toml": f"[tool.auditor]\n{table}".encode()})
