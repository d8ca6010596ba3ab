"""Third-party packages that are not written down, or are written down without their versions."""

import re
from collections.abc import Iterator
from dataclasses import replace

from reference_impls.common.text import quote
from rules.documents.dependencies import is_named, manifests_for, prose_for, spelling, states_version, uses_by_home
from rules.finding import Finding, Place
from rules.rule import Rule
from rules.source.packaging import Use
from rules.source.project import Project

UNDECLARED = Rule(
    id="undeclared-dependency",
    name="적어 두지 않은 의존성",
    why="필요한 패키지가 적혀 있지 않으면, 다른 사람은 `ModuleNotFoundError`를 하나씩 만나 가며 알아내야 한다.",
    remedy="`requirements.txt`에 패키지 이름과 실제로 쓴 버전을 적는다.",
    theme="portability",
    minutes=3,
    blocks_from=None,
    firing=(
        {"main.py": "import numpy\nimport sklearn\n", "requirements.txt": "numpy==1.26.4"},
        {"hw1/main.py": "import pandas", "hw2/main.py": "print(2)", "hw2/README.md": "pandas 2.2를 썼다."},
    ),
    silent=(
        {"main.py": "import numpy\nimport sklearn\n", "requirements.txt": "scikit-learn==1.5.0"},
        {"main.py": "import torch", "README.md": "PyTorch 2.3에서 실행했다."},
        {"main.py": "import csv\nimport helper\n", "helper.py": "try:\n    import tqdm\nexcept ImportError:\n    pass"},
        {"main.py": "import pandas", "report.hwp": b"\xd0\xcf\x11\xe0"},
    ),
)


@UNDECLARED.checks
def check_names(project: Project) -> Iterator[Finding]:
    """The code imports a package that no manifest and no document names."""
    for uses in project.derived(uses_by_home).values():
        if missing := _undeclared(project, uses):
            first, *others = missing
            names = _package_names(missing)
            yield UNDECLARED.finding(
                replace(first.place, note="따로 설치해야 하는 패키지"),
                title=f"필요한 외부 패키지가 어디에도 적혀 있지 않다: {names}",
                severity="note",
                detail="저장소의 의존성 목록에도, 이 프로그램을 설명하는 문서의 본문에도 이름이 나오지 않는다.",
                related=tuple(replace(use.place, note=quote(use.package)) for use in others),
            )


def _package_names(uses: list[Use]) -> str:
    """A finding lies in the file of the first use, so a package that only other files import is given its file."""
    here = {use.package for use in uses if use.place.path == uses[0].place.path}
    names: dict[str, str] = {}
    for use in uses:
        where = "" if use.package in here else f"({quote(use.place.path)})"
        names.setdefault(use.package, quote(use.package) + where)
    return ", ".join(names.values())


def _undeclared(project: Project, uses: list[Use]) -> list[Use]:
    """Documents are opened only for what the manifests leave out."""
    path = uses[0].place.path
    written = "\n".join(manifests_for(project, path).values())
    missing = [use for use in uses if not is_named(use.package, written)]
    prose = prose_for(project, path) if missing else None
    if prose is None:
        return []
    comments = dict.fromkeys(use.installs for use in missing)
    return [use for use in missing if not is_named(use.package, "\n".join((prose, *comments)))]


UNPINNED = Rule(
    id="unpinned-dependency",
    name="기록되지 않은 패키지 버전",
    why="버전을 적지 않으면 나중에 설치하는 사람은 그때의 최신판을 받는다. "
    "같은 코드가 실패하거나 다른 결과를 낼 수 있다.",
    remedy="결과를 낸 환경에서 `pip freeze`로 버전을 확인해 `requirements.txt`에 `==`로 적는다.",
    theme="portability",
    minutes=3,
    blocks_from=None,
    firing=(
        {"main.py": "import pandas", "requirements.txt": "pandas>=1.0"},
        {"main.py": "import pandas", "README.md": "pandas를 설치한 뒤 실행한다."},
        {"main.py": "import lightgbm", "requirements.txt": "lightgbm", "README.md": "LightGBM (RMSE: 4.12)"},
    ),
    silent=(
        {"main.py": "import pandas", "requirements.txt": "pandas==2.2.3"},
        {"main.py": "import pandas", "requirements.txt": "pandas", "README.md": "Tested with pandas 2.2.3."},
        {"main.py": "import pandas", "pyproject.toml": '[project]\ndependencies = ["pandas>=2"]'},
    ),
)


_PINNED = r"[\w.\[\]-]*[\"']?\s*(?:>=?\s*[\d.]+\s*,\s*)?(?:===?|~=|<=?|=|@)\s*[\"'^~=]*\w"


@UNPINNED.checks
def check_versions(project: Project) -> Iterator[Finding]:
    """The packages are named, but nothing records the versions that gave the results."""
    reported: set[Place] = set()
    for uses in project.derived(uses_by_home).values():
        found = _unpinned(project, uses)
        if found and (place := Place(found.path or "", found.line)) not in reported:
            reported.add(place)
            yield found


def _unpinned(project: Project, uses: list[Use]) -> Finding | None:
    path = uses[0].place.path
    manifests = manifests_for(project, path)
    listed = "\n".join(manifests.values())
    packages = list(dict.fromkeys(use.package for use in uses))
    if any(name.endswith(".lock") for name in manifests) or _any(packages, _PINNED, listed):
        return None
    lists = {name: text for name, text in manifests.items() if name.endswith((".txt", ".yml", ".yaml"))}
    if manifests and not lists:  # a library's metadata gives ranges on purpose
        return None
    prose = prose_for(project, path)
    if prose is None or any(states_version(package, prose) for package in packages):
        return None
    named = [package for package in packages if _any([package], "", f"{listed}\n{prose}")]
    if not named:
        return None
    lines = ((name, n, line) for name, text in lists.items() for n, line in enumerate(text.split("\n"), 1))
    first_use = next(use.place for use in uses if use.package in named)
    place = next((Place(name, number) for name, number, line in lines if _any(named, "", line)), first_use)
    bounded = " `>=`는 하한만 정하므로 그보다 새로운 어떤 버전이든 설치될 수 있다." if ">=" in listed else ""
    return UNPINNED.finding(
        place,
        title=f"실행에 쓴 패키지의 정확한 버전이 기록되어 있지 않다: {', '.join(map(quote, named))}",
        severity="note",
        detail=f"의존성 목록과 문서의 본문 어디에도 정확한 버전이 없다.{bounded}",
    )


def _any(packages: list[str], then: str, text: str) -> bool:
    return bool(text) and any(re.search(spelling(package) + then, text) for package in packages)
