"""What a Python program needs: its dialect, and the packages behind its imports.

Anybody can publish a package called `utils`, so a name is never looked for on the index merely because a program
imports it. It must be well known, or be named by the submission or by the staff.
"""

import ast
import os
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePosixPath

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from auditor.runtimes.eras import OLDEST, Minor
from auditor.runtimes.sources import text_of
from reference_impls.common.task import Files
from rules.source.imports import is_standard
from rules.source.module import Module
from rules.source.our_code import OUR_PACKAGES
from rules.source.project import Project

STAFFS_LIST = "AUDITOR_PACKAGES"

# The well-known packages whose module has another name, by that name.
_DISTRIBUTIONS = {
    "Bio": "biopython",
    "Crypto": "pycryptodome",
    "IPython": "ipython",
    "PIL": "pillow",
    "attr": "attrs",
    "bs4": "beautifulsoup4",
    "cv2": "opencv-python-headless",
    "dateutil": "python-dateutil",
    "docx": "python-docx",
    "dotenv": "python-dotenv",
    "faiss": "faiss-cpu",
    "imblearn": "imbalanced-learn",
    "mpl_toolkits": "matplotlib",
    "pkg_resources": "setuptools",
    "progressbar": "progressbar2",
    "pylab": "matplotlib",
    "pywt": "pywavelets",
    "pyximport": "cython",
    "skimage": "scikit-image",
    "sklearn": "scikit-learn",
    "skopt": "scikit-optimize",
    "surprise": "scikit-surprise",
    "umap": "umap-learn",
    "yaml": "pyyaml",
}
_SAME_NAME = """
    accelerate addict aiohttp albumentations alive-progress altair annoy anytree apyori argcomplete arrow arviz
    astropy attrs autograd bidict bitarray bitstring blessed bokeh boltons bottleneck cachetools cairosvg cartopy
    catboost category-encoders cerberus chardet click cloudpickle colorama colorcet coloredlogs colorlog
    configargparse contourpy cryptography cvxopt cvxpy cycler cytoolz dacite dash dask datasets deap decorator
    deprecated dill diskcache docopt duckdb easydict editdistance efficient-apriori einops emoji evaluate fastapi
    fastcluster fastdtw fastparquet filelock fire flask flax folium frozendict funcy future fuzzywuzzy gensim
    geopandas geopy gmpy2 gradio graphviz gym gymnasium h5py hdbscan heapdict hmmlearn httpx humanize hyperopt
    hypothesis icecream igraph imageio implicit inflect intervaltree ipykernel ipywidgets jax jellyfish jieba jinja2
    joblib jsonschema keras kiwipiepy kneed konlpy kornia leidenalg levenshtein librosa lifelines lightfm lightgbm
    lightning lime line-profiler llvmlite lmfit loguru lxml markdown marshmallow memory-profiler missingno mlflow
    mlxtend mock more-itertools mpi4py mpmath msgpack multimethod multipledispatch multiprocess munch munkres mxnet
    natsort nbformat netcdf4 networkx nibabel nltk nose numba numexpr numpy numpyro omegaconf onnx onnxruntime
    openpyxl optax optuna ordered-set orjson ortools packaging pandas parameterized parse pathos patsy pendulum pgmpy
    pint plotly plotnine ply pmdarima polars pprintpp prettytable prophet psutil pulp pyarrow pyclustering pydantic
    pydot pydotplus pyfiglet pyfpgrowth pygame pyglet pygments pygraphviz pymc pynndescent pyod pyparsing pypdf
    pyperclip pyproj pyrsistent pyspark pytest pytorch-lightning pytz pyvis rapidfuzz regex reportlab requests rich
    rtree safetensors scipy seaborn sentence-transformers sentencepiece shap shapely simplejson simpy six
    sortedcontainers soundfile spacy sparse sqlalchemy squarify statsmodels streamlit sympy tabulate tenacity
    tensorboard tensorflow termcolor textblob texttable threadpoolctl tiktoken timm tokenizers toml tomli toolz torch
    torch-geometric torchaudio torchinfo torchmetrics torchsummary torchtext torchvision tqdm transformers treelib
    tslearn typeguard typer typing-extensions ujson uncertainties unidecode urllib3 wandb wcwidth wordcloud wrapt
    xarray xgboost xlrd xlsxwriter yellowbrick zarr
"""
_WELL_KNOWN = frozenset((*_DISTRIBUTIONS.values(), *_SAME_NAME.split()))
_MANIFESTS = ("requirements.txt", "pyproject.toml", "setup.py", "setup.cfg", "Pipfile", "environment.yml")
# In any of them a package's name opens a line, an item of a list or a quoted string.
_LISTED = re.compile(r"""(?:^[ \t-]*|["'])([A-Za-z][\w.-]*)(?=\s*(?:[<>=!~\[;"'#]|$))""", re.M)
_INSTALL_COMMAND = re.compile(r"\b(?:pip3?|conda) +install +([^\n`\"\\#&;]+)")
# What a library imports only when one of its functions is called.
_IMPLIED = {"read_excel": "openpyxl", "to_excel": "openpyxl", "to_markdown": "tabulate"}
_PYTHON2_NAMES = frozenset(("xrange", "raw_input", "unicode", "basestring", "unichr", "execfile"))
_PYTHON2_MODULES = frozenset(
    ("Queue", "cPickle", "cStringIO", "StringIO", "ConfigParser", "urllib2", "Tkinter", "sets")
)
_PYTHON3_NODES = (ast.Nonlocal, ast.YieldFrom, ast.NamedExpr, ast.Match, ast.MatMult)
_IMPORT_LINE = re.compile(r"^(?:from|c?import)[ \t]+(\w+)", re.MULTILINE)
_PACKAGE_NAME = re.compile(r"[A-Za-z0-9](\w*[A-Za-z0-9])?", re.ASCII)


@dataclass(frozen=True)
class Needs:
    """Packages go by their canonical names. `constraints` are the versions that the submission declares."""

    packages: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()  # imported under a guard or in a function, so the program may do without
    constraints: tuple[str, ...] = ()
    unlisted: tuple[str, ...] = ()  # of those two, the names that may not be installed
    python2: bool = False  # it cannot be Python 3
    maybe_python2: bool = False  # nothing in it rules Python 2 out
    least: Minor = OLDEST  # the oldest Python 3 that reads its syntax


def needs_of(project: Project, entry: str) -> Needs:
    modules = project.closure(entry)
    imported = list(_imports(project, modules) if modules else _imports_by_eye(project, entry))
    # The references are never installed for a program, and on an index their names may be a stranger's.
    imported = [(name, sure) for name, sure in imported if name not in OUR_PACKAGES]
    if compiled := [module for module in modules if module.kind == "cython"]:
        imported += [("Cython", True), ("setuptools", True)]
        imported += [("numpy", True) for module in compiled if "numpy" in module.text]
    if any(name == "pandas" for name, _ in imported):
        called = {node.attr for module in modules for node in module.nodes(ast.Attribute)}
        imported += [(package, False) for method, package in _IMPLIED.items() if method in called]
    declared = _declared_for(project.files, entry) if imported else frozenset()
    named = [(_distribution(name, declared), sure) for name, sure in imported if _PACKAGE_NAME.fullmatch(name)]
    packages = {name for name, sure in named if sure}
    python3 = any(map(_only_python3, modules))
    return Needs(
        packages=tuple(sorted(packages)),
        optional=tuple(sorted({name for name, _ in named} - packages)),
        constraints=tuple(_constraints_for(project.files, entry)) if named else (),
        unlisted=tuple(sorted({name for name, _ in named if name not in _WELL_KNOWN | declared})),
        python2=not python3 and any(map(_only_python2, modules)),
        maybe_python2=bool(modules) and not python3,
        least=max(map(_least_python, modules), default=OLDEST),
    )


def written_in_python2(project: Project) -> bool:
    """Tell whether some of a submission's files can only be Python 2, and none can only be Python 3."""
    paths = (path for path in project.sources if path.endswith(".py"))
    modules = [module for module in map(project.module, paths) if module]
    return any(module.python2 for module in modules) and not any(map(_only_python3, modules))


def _imports(project: Project, modules: list[Module]) -> Iterator[tuple[str, bool]]:
    """Each third-party module, and whether its import always runs."""
    for module in modules:
        for imported in project.imports(module):
            if project.is_external(module, imported):
                yield imported.name.partition(".")[0], module.parent(imported.node) is module.tree


def _imports_by_eye(project: Project, entry: str) -> Iterator[tuple[str, bool]]:
    """For source that we cannot parse, which a newer Python may still run."""
    own = {part for path in project.sources for part in PurePosixPath(path).with_suffix("").parts}
    names = _IMPORT_LINE.findall(text_of(project.files[entry]))
    return ((name, False) for name in names if name not in own and not is_standard(name))


def _only_python2(module: Module) -> bool:
    if module.kind != "python":
        return False
    if module.python2 or re.match(r"#!.*python2", module.text):
        return True
    imports = [node for node in module.nodes(ast.Import) if module.parent(node) is module.tree]
    if any(alias.name in _PYTHON2_MODULES for node in imports for alias in node.names):
        return True
    starred = any(alias.name == "*" for node in module.nodes(ast.ImportFrom) for alias in node.names)
    relics = [name for name in module.unbound if name.id in _PYTHON2_NAMES]
    guarded = "version_info" in module.text or "NameError" in module.text
    return bool(relics) and not starred and not guarded


def _only_python3(module: Module) -> bool:
    if module.kind != "python" or module.python2:
        return False
    return module.python3 or bool(module.nodes(*_PYTHON3_NODES) or re.match(r"#!.*python3", module.text))


def _least_python(module: Module) -> Minor:
    if module.newest_syntax:
        return module.newest_syntax[0], module.newest_syntax[1]
    signs = {(3, 10): module.nodes(ast.Match), (3, 8): module.nodes(ast.NamedExpr)}
    return next((minor for minor, seen in signs.items() if seen), OLDEST)


def _distribution(module: str, declared: frozenset[str]) -> str:
    """Return the canonical name of the package that holds a top-level module."""
    name = canonicalize_name(_DISTRIBUTIONS.get(module, module))
    if module in _DISTRIBUTIONS:
        return name
    spellings = (name, f"python-{name}", f"py{name}", f"scikit-{name}", f"{name}-python", f"{name}-py")
    return next((spelling for spelling in spellings if spelling in declared), name)


def _declared_for(files: Files, entry: str) -> frozenset[str]:
    """Return the names that the staff allow, and those that the submission lists or tells its reader to install."""
    names = re.findall(r"[\w.-]+", os.environ.get(STAFFS_LIST, ""))
    for path in (entry, *_beside_or_above(files, entry, "README.md", *_MANIFESTS)):
        text = text_of(files[path])
        if posixpath.basename(path) in _MANIFESTS:
            # A project's own name is that of its own modules, and of nothing to install.
            names += _LISTED.findall(re.sub(r"""\b(name|packages|py_modules)\s*[=:].*""", "", text))
        commands = " ".join(_INSTALL_COMMAND.findall(text))
        names += re.findall(r"(?<!\S)'?([A-Za-z][\w.-]*)", commands)
    return frozenset(map(canonicalize_name, names))


def _constraints_for(files: Files, entry: str) -> list[str]:
    """Return the versions in the nearest requirements.txt. Its URLs, paths and options are never followed."""
    manifest = next(_beside_or_above(files, entry, "requirements.txt"), None)
    if manifest is None:
        return []
    versions: dict[str, str] = {}
    for line in text_of(files[manifest]).splitlines():
        with suppress(InvalidRequirement, RecursionError):
            requirement = Requirement(line.partition("#")[0].strip().removesuffix("\\"))
            if not requirement.marker:
                plain = (str(part) for part in requirement.specifier if part.operator != "===")
                versions[canonicalize_name(requirement.name)] = ",".join(sorted(plain))
    return sorted(name + wanted for name, wanted in versions.items() if wanted)


def _beside_or_above(files: Files, entry: str, *names: str) -> Iterator[str]:
    paths = (posixpath.normpath(folder / name) for folder in PurePosixPath(entry).parents for name in names)
    return (path for path in paths if path in files)
