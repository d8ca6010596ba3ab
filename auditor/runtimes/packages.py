"""Which packages may be installed for an import.

Anybody can publish a package called `utils`, so a name is never looked for on the index merely because a program
imports it. It must be well known, or be named by the submission or by the staff.
"""

import os
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePosixPath

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from auditor.runtimes.sources import text_of
from reference_impls.common.task import Files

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


def distribution(module: str, declared: frozenset[str]) -> str:
    """Return the canonical name of the package that holds a top-level module."""
    name = canonicalize_name(_DISTRIBUTIONS.get(module, module))
    if module in _DISTRIBUTIONS:
        return name
    spellings = (name, f"python-{name}", f"py{name}", f"scikit-{name}", f"{name}-python", f"{name}-py")
    return next((spelling for spelling in spellings if spelling in declared), name)


def may_install(name: str, declared: frozenset[str]) -> bool:
    return name in _WELL_KNOWN or name in declared


def declared_for(files: Files, entry: str) -> frozenset[str]:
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


def constraints_for(files: Files, entry: str) -> list[str]:
    """Return the versions in the nearest requirements.txt. Its URLs, paths and options are never followed."""
    manifest = next(_beside_or_above(files, entry, "requirements.txt"), None)
    versions: dict[str, str] = {}
    for line in text_of(files[manifest]).splitlines() if manifest else ():
        with suppress(InvalidRequirement, RecursionError):
            requirement = Requirement(line.partition("#")[0].strip().removesuffix("\\"))
            if not requirement.marker:
                plain = (str(part) for part in requirement.specifier if part.operator != "===")
                versions[canonicalize_name(requirement.name)] = ",".join(sorted(plain))
    return sorted(name + wanted for name, wanted in versions.items() if wanted)


def _beside_or_above(files: Files, entry: str, *names: str) -> Iterator[str]:
    paths = (posixpath.normpath(folder / name) for folder in PurePosixPath(entry).parents for name in names)
    return (path for path in paths if path in files)
