"""Which library calls draw random numbers, from which generator, and which calls seed it."""

import ast
from typing import Literal

from rules.source.syntax import argument, literal

Generator = Literal["python", "numpy", "torch", "tensorflow", "own"]
Purpose = Literal["order", "selection", "values"]


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


SEEDERS: dict[str, tuple[Generator, ...]] = {
    "random.seed": ("python",),
    "random.setstate": ("python",),
    "numpy.random.seed": ("numpy",),
    "numpy.random.set_state": ("numpy",),
    "torch.manual_seed": ("torch",),
    "torch.random.manual_seed": ("torch",),
    "torch.set_rng_state": ("torch",),
    "tensorflow.random.set_seed": ("tensorflow",),
    "tensorflow.set_random_seed": ("tensorflow",),
    "tensorflow.random.set_random_seed": ("tensorflow",),
    "tensorflow.compat.v1.set_random_seed": ("tensorflow",),
    "tensorflow.keras.utils.set_random_seed": ("python", "numpy", "tensorflow"),
    "keras.utils.set_random_seed": ("python", "numpy", "tensorflow", "torch"),
    "transformers.set_seed": ("python", "numpy", "tensorflow", "torch"),
    "pytorch_lightning.seed_everything": ("python", "numpy", "torch"),
    "lightning.seed_everything": ("python", "numpy", "torch"),
    "lightning.pytorch.seed_everything": ("python", "numpy", "torch"),
}
# Without a seed these take one from the operating system, whatever the global generators were given.
CONSTRUCTORS = _words("random.Random numpy.random.default_rng numpy.random.RandomState")
NUMPY_GLOBAL = "numpy.random.mtrand._rand"
SEED_KEYWORDS = ("random_state", "seed", "generator", "rng")
LIBRARIES = ("random", "torch", "tensorflow", "keras", "sklearn", "surprise", "scipy", "sample")

_PYTHON = _words(
    """random randint randrange choice choices sample shuffle uniform gauss normalvariate lognormvariate expovariate
    betavariate gammavariate triangular paretovariate weibullvariate vonmisesvariate getrandbits randbytes"""
)
_NUMPY = _words(
    """rand randn randint random random_sample random_integers ranf sample choice shuffle permutation bytes normal
    uniform standard_normal binomial poisson beta gamma exponential multinomial multivariate_normal dirichlet laplace
    lognormal geometric chisquare logistic standard_t triangular weibull zipf"""
)
_SKLEARN = _words(
    """RandomForestClassifier RandomForestRegressor ExtraTreesClassifier ExtraTreesRegressor BaggingClassifier
    BaggingRegressor IsolationForest KMeans MiniBatchKMeans GaussianMixture MLPClassifier MLPRegressor SGDClassifier
    SGDRegressor ShuffleSplit StratifiedShuffleSplit GroupShuffleSplit RepeatedKFold RepeatedStratifiedKFold
    RandomizedSearchCV TruncatedSVD LatentDirichletAllocation DecisionTreeClassifier DecisionTreeRegressor shuffle
    resample make_blobs make_classification make_regression make_moons make_circles"""
)
_SURPRISE = _words("SVD SVDpp NMF CoClustering NormalPredictor KFold ShuffleSplit")
_TORCH = _words(
    """rand randn randint randperm rand_like randn_like randint_like bernoulli multinomial normal poisson random_split
    RandomSampler SubsetRandomSampler WeightedRandomSampler Linear Bilinear Embedding EmbeddingBag Conv1d Conv2d Conv3d
    ConvTranspose2d RNN LSTM GRU MultiheadAttention Dropout Dropout2d uniform_ normal_ trunc_normal_ xavier_uniform_
    xavier_normal_ kaiming_uniform_ kaiming_normal_ orthogonal_ xavier_uniform xavier_normal"""
)
_TENSORFLOW = _words(
    """normal uniform truncated_normal shuffle categorical random_normal random_uniform random_shuffle dropout Dense
    Embedding Conv1D Conv2D LSTM GRU Dropout xavier_initializer"""
)
_SHUFFLES_BY_DEFAULT = {"train_test_split": True, "KFold": False, "StratifiedKFold": False, "DataLoader": False}


def generator_of(name: str, call: ast.Call) -> Generator | None:
    """The generator from which a call of this library function draws when it is given no seed of its own."""
    if name in CONSTRUCTORS:
        return "own"
    owner, _, last = name.rpartition(".")
    library = name.partition(".")[0]
    if library in ("sklearn", "torch", "surprise") and _shuffles(last, call):
        return "torch" if library == "torch" else "numpy"
    if library == "torch":
        return "torch" if last in _TORCH else None
    if library in ("tensorflow", "keras"):
        initialised = any((keyword.arg or "").endswith("_initializer") for keyword in call.keywords)
        return "tensorflow" if last in _TENSORFLOW and not initialised else None
    if owner == "random":
        return "python" if last in _PYTHON else None
    known = {"sklearn": _SKLEARN, "surprise": _SURPRISE, "scipy": ("rvs",)}.get(library, ())
    return "numpy" if last in (_NUMPY if owner == "numpy.random" else known) else None


def _shuffles(name: str, call: ast.Call) -> bool:
    given = argument(call, None, "shuffle")
    return name in _SHUFFLES_BY_DEFAULT and (_SHUFFLES_BY_DEFAULT[name] if given is None else literal(given) is True)


def purpose_of(name: str) -> Purpose:
    """What a draw is for, going by the function that makes it."""
    last = name.rpartition(".")[2]
    if last in ("shuffle", "permutation", "randperm") or last in _SHUFFLES_BY_DEFAULT:
        return "order"
    return "selection" if last in ("choice", "choices", "sample", "resample") else "values"
