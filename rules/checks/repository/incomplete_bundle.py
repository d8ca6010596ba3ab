"""Which of the five things that someone else needs to reproduce a result are missing from the submission."""

import posixpath
import re
from collections.abc import Iterator

from reference_impls.common.text import quote
from rules.documents.coverage import inside
from rules.documents.dependencies import MANIFEST, manifests_for, prose_for, states_version
from rules.documents.library import library
from rules.finding import Finding, Table
from rules.rule import Rule
from rules.source.file_names import looks_like_expected_output, looks_like_output
from rules.source.files import accesses, fixed_start
from rules.source.imports import folders_above
from rules.source.options import program_options
from rules.source.packaging import text_of
from rules.source.project import Project
from rules.source.randomness.draws import Draws
from rules.source.roles import is_graded

_COMPLETE = {
    "main.py": "import sys\nprint(open(sys.argv[1]).read())",
    "points.txt": "1 2",
    "README.md": "Python 3.12에서 `python main.py points.txt` 명령으로 실행했다. 정확도는 0.91이다.",
}
_RANDOM = "import random, sys\nprint(random.choice(open(sys.argv[1]).read()))"

RULE = Rule(
    id="incomplete-bundle",
    name="불완전한 재현 묶음",
    why="남이 결과를 다시 만들려면 코드, 환경, 데이터, 설정, 기대 결과가 모두 있어야 한다. "
    "기대 결과가 없으면 다시 실행해도 재현됐는지 판정할 수 없다.",
    remedy="README 파일에 언어와 패키지의 버전, 데이터의 출처, 실제로 입력한 명령과 시드, 그때 나온 점수를 적는다. "
    "실행마다 점수가 달라지면 횟수와 평균, 표준편차를 함께 적는다.",
    theme="docs",
    blocks_from=None,
    firing=(
        {**_COMPLETE, "README.md": "`python main.py points.txt` 명령으로 실행한다."},
        {**_COMPLETE, "main.py": _RANDOM},
    ),
    silent=(_COMPLETE,),
)


PARTS = ("코드", "환경", "데이터", "설정", "기대 결과")
_TOOLCHAIN = r"(?i)(?:python|파이썬|jdk|java|자바|gcc|g\+\+|clang|visual studio|c\+\+|cxx_standard)[^\n\d]{0,20}\d"
_DATA_FILE = r"(?i)\.(?:txt|csv|tsv|dat|data|base|test|arff|npy|npz|jsonl|parquet|xlsx|zip|gz)$"
_DATA_SOURCE = r"(?i)(?:data|데이터|download|내려받)[^\n]{0,80}https?://|https?://\S*data|sha-?256"
_SCRIPT = r"(?i)(?:\.(?:sh|bat|ps1)|makefile)$"
_SCORE = r"(?i)(?:accuracy|score|rmse|error|loss|f1|정확도|점수|오차|결과)[^\n]{0,60}\d|\d/\d|\d ?%"
_SPREAD = r"(?i)±|\+/-|\\pm|\bstd|\bsd\b|standard deviation|표준 ?편차|신뢰 ?구간|confidence interval"


@RULE.checks
def check(project: Project) -> Iterator[Finding]:
    """One note for the whole submission. The hook sees only some of the files, so it says nothing."""
    if project.focus is not None:
        return
    programs = project.entries or {
        quote(path): path for path in project.sources if is_graded(project, path) and program_options(project, path)
    }
    if set(project.files) <= set(project.entries.values()):  # an exercise that is handed in as one file
        return
    readable = {name: prose for name, entry in programs.items() if (prose := prose_for(project, entry)) is not None}
    gaps = {name: gaps_of(project, programs[name], prose) for name, prose in readable.items()}
    missing = [part for index, part in enumerate(PARTS) if any(row[index] for row in gaps.values())]
    if missing:
        rows = tuple((name, *(gap or "있음" for gap in row)) for name, row in gaps.items())
        yield RULE.finding(
            None,
            title=f"재현에 필요한 기록을 다 찾지 못했다: {', '.join(missing)}",
            severity="note",
            detail="제출물의 파일과 문서의 글자에서 찾은 결과다. 그림 속의 글자는 읽지 않았다.",
            tables=(Table(("과제", *PARTS), rows),),
        )


def gaps_of(project: Project, entry: str, prose: str) -> tuple[str, ...]:
    """Return what each of `PARTS` lacks for one program, or an empty text."""
    # Data and outputs lie beside a source folder, not in it.
    home = re.sub(r"(?i)(?:^|/)(?:src|sources?|code)(?:/.*)?$", "", library(project).coverage.home(entry))
    near = [path for path in project.files if inside(path, home) and not MANIFEST.search(path)]
    tables = [path for path in near if re.search(_DATA_FILE, path) and "readme" not in path.lower()]
    names = {path: posixpath.basename(path) for path in tables}
    outputs = [path for path, name in names.items() if looks_like_output(name) or looks_like_expected_output(name)]
    scripts = "\n".join(text_of(project, path) for path in near if re.search(_SCRIPT, path) or "CMakeLists" in path)
    unseeded = has_unseeded_draw(project, entry)
    if not outputs and not re.search(_SCORE, prose):
        results = "점수도 출력 파일도 없음"
    else:
        results = "난수에 따른 퍼짐 없음" if unseeded and not re.search(_SPREAD, prose) else ""
    has_data = len(tables) > len(outputs) or re.search(_DATA_SOURCE, prose) or _reads_committed_file(project, entry)
    return (
        _code(project, entry),
        _environment(project, entry, f"{prose}\n{scripts}"),
        "" if has_data or _reads_no_file(project, entry) else "파일도 출처도 없음",
        _settings(entry, f"{prose}\n{scripts}") or ("시드 없는 난수 있음" if unseeded else ""),
        results,
    )


def has_unseeded_draw(project: Project, entry: str) -> bool:
    """Return whether this program itself draws without a seed, whatever others do with the modules that it imports."""
    script = project.module(entry)
    return script is not None and any(draw.certain for draw in project.derived(Draws).unseeded_in(script))


def _code(project: Project, entry: str) -> str:
    for module in project.closure(entry):
        for imported in project.imports(module):
            level = getattr(imported.node, "level", 0)
            if level and imported.name and project.finder.find(module, imported.name, level) is None:
                return "빠진 모듈이 있음"
    return ""


def _environment(project: Project, entry: str, prose: str) -> str:
    manifests = manifests_for(project, entry)
    listed = "\n".join(manifests.values())
    packages = project.external_imports(entry)
    if any(name.endswith(".lock") for name in manifests):
        return ""
    if not packages:
        named = re.search(_TOOLCHAIN, f"{prose}\n{listed}") or ".python-version" in project.files
        return "" if named else "언어 버전 없음"
    return "" if any(states_version(package, f"{listed}\n{prose}") for package in packages) else "패키지 버전 없음"


def _reads_no_file(project: Project, entry: str) -> bool:
    """A program that opens no file lacks no data. One that is not Python is only searched for the usual names."""
    modules = list(project.closure(entry))
    if not modules:
        return not re.search(r"fopen|freopen|fstream|File|#include \"", text_of(project, entry))
    return not any(access.mode == "r" for module in modules for access in accesses(project, module))


def _reads_committed_file(project: Project, entry: str) -> bool:
    """Whether the program names a file of the repository. It may be started from its own folder or any above it."""
    reads = (access for module in project.closure(entry) for access in accesses(project, module) if access.mode == "r")
    paths = (fixed_start(project, access.module, access.path).replace("\\", "/") for access in reads)
    return any(
        posixpath.normpath(posixpath.join(folder, path)) in project.files
        for path in paths
        for folder in folders_above(entry)
    )


def _settings(entry: str, text: str) -> str:
    """A command is the program's name, or that of what it was built into, and then an argument."""
    stem = re.escape(posixpath.splitext(posixpath.basename(entry))[0])
    program = rf"(?:\b{stem}(?:\.py)?|\w\.(?:exe|jar|out)|\./[\w/-]+|\b(?:java|python[\d.]*) [\w./-]+)[\"']?"
    if re.search(rf"(?i){program}[\s\\]+[\"']?(?:-|\d|[\w./\\-]+\.\w)", text):
        return ""
    template = re.search(rf"(?i)(?:\b(?:java|python[\d.]*) |\./){stem}|{program} +[(<\[{{]", text)
    return "실제 인자 값 없음" if template else "실행 명령 없음"
