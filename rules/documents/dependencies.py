"""The third-party packages that the code imports, and where a student may have written them down."""

import posixpath
import re
from collections import defaultdict

from rules.documents.coverage import inside
from rules.documents.library import library
from rules.source.packaging import Use, package_uses, text_of
from rules.source.project import Project

MANIFEST = re.compile(
    r"(?i)(?:^|/)(?:[^/]*requirements?[^/]*\.(?:txt|in)|requirements/[^/]*|(?:environment|env|conda)[^/]*\.ya?ml"
    r"|pyproject\.toml|setup\.(?:py|cfg)|pipfile|[^/]*\.lock|dockerfile)$"
)
# Other names under which people, and package indexes, know an import.
_ALSO_CALLED = {
    "sklearn": "scikit[-_ ]?learn|사이킷 ?런",
    "skimage": "scikit[-_ ]?image",
    "numpy": "넘파이",
    "pandas": "판다스",
    "torch": "토치",
    "tensorflow": "텐서플로",
    "keras": "케라스|tensorflow",
    "cv2": "opencv",
    "PIL": "pillow",
    "bs4": "beautiful ?soup",
    "_pytest": "pytest",
    "mpl_toolkits": "matplotlib",
    "pylab": "matplotlib",
    "pyximport": "cython",
}
_INSTALLED_WITH = {
    "numpy": ("pandas", "scipy", "sklearn", "matplotlib", "seaborn", "tensorflow"),
    "scipy": ("sklearn",),
    "joblib": ("sklearn",),
    "threadpoolctl": ("sklearn",),
    "cycler": ("matplotlib",),
    "PIL": ("matplotlib", "torchvision"),
    "dateutil": ("pandas", "matplotlib"),
    "pytz": ("pandas",),
    "matplotlib": ("seaborn",),
    "pandas": ("seaborn",),
}
_ALSO_A_MODEL = r"boost|gbm|prophet"
_MEASURE = r"(?i)\b(?:cv|acc\w*|score|r?mse|mae|auc|loss|error|time)\b|정확도|점수|오차|시간"


def uses_by_home(project: Project) -> dict[str, list[Use]]:
    """What the files in focus cannot do without, by the folder of their program. Use it through `project.derived`."""
    homes: dict[str, list[Use]] = defaultdict(list)
    for use in project.derived(package_uses):
        homes[library(project).coverage.home(use.place.path)].append(use)
    return homes


def _manifests(project: Project) -> list[str]:
    return sorted(path for path in project.files if MANIFEST.search(path) and "site-packages/" not in path)


def manifests_for(project: Project, path: str) -> dict[str, str]:
    """The text of the manifests that serve a source file, innermost first."""
    home = library(project).coverage.home
    serving = (p for p in project.derived(_manifests) if inside(path, posixpath.dirname(p)) or inside(path, home(p)))
    return {p: text_of(project, p) for p in sorted(serving, key=lambda p: -p.count("/"))}


def prose_for(project: Project, path: str) -> str | None:
    """All that the student wrote about a source file, or None if some of it could not be read."""
    documents = library(project)
    if not documents.complete(path):
        return None
    reports = (documents.get(p) for p in documents.paths if documents.coverage.may_cover(p, path))
    lines = (line for report in reports if report and report.role == "report" for line in report.lines)
    return "\n".join(line.text for line in lines if line.style != "output")


def spelling(package: str) -> str:
    """A pattern for the package's name. It may be part of a longer one, as `yaml` is of `PyYAML`."""
    own = re.escape(package).replace("_", "[-_. ]?")
    return f"(?i:{'|'.join(filter(None, (own, _ALSO_CALLED.get(package))))})"


def states_version(package: str, text: str) -> bool:
    """Whether a text gives the package's version. A library that is also a model often stands beside a score."""
    for gap, number in re.findall(spelling(package) + r"([^\n\d>]{0,20})(\d+(?:\.\d+)+%?)", text):
        if re.search(r"(?i)\bv\.?$|\bver(?:sion)?\b|[=~]=|버전", gap) or number.count(".") > 1:
            return True
        has_form = re.fullmatch(r"\d{1,2}\.\d{1,2}", number) and not re.search(_MEASURE, gap)
        if has_form and (not gap.strip() or not re.search(_ALSO_A_MODEL, package)):
            return True
    return False


def is_named(package: str, text: str) -> bool:
    """Whether installing what the text names brings this package."""
    return any(re.search(spelling(name), text) for name in (package, *_INSTALLED_WITH.get(package, ())))
