"""The code imports a package that no manifest and no document names."""

from collections.abc import Iterator
from dataclasses import replace

from reference_impls.common.text import quote
from rules.documents.dependencies import is_named, manifests_for, prose_for, uses_by_home
from rules.finding import Finding
from rules.rule import Rule
from rules.source.packages import Use
from rules.source.project import Project

RULE = Rule(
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


@RULE.checks
def check(project: Project) -> Iterator[Finding]:
    for uses in project.derived(uses_by_home).values():
        if missing := _undeclared(project, uses):
            first, *others = missing
            names = ", ".join(map(quote, dict.fromkeys(use.package for use in missing)))
            yield RULE.finding(
                replace(first.place, note="따로 설치해야 하는 패키지"),
                title=f"필요한 외부 패키지가 어디에도 적혀 있지 않다: {names}",
                severity="note",
                detail="저장소의 의존성 목록에도, 이 프로그램을 설명하는 문서의 본문에도 이름이 나오지 않는다.",
                related=tuple(replace(use.place, note=quote(use.package)) for use in others),
            )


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
