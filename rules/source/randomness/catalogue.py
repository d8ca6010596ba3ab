"""Which library calls draw random numbers, from which generator, and which calls seed it."""

import ast
from typing import Literal

from rules.source.syntax import argument, literal, word_set

Generator = Literal["python", "numpy", "torch", "tensorflow", "keras", "own"]
Purpose = Literal["order", "selection", "values"]


GLOBAL_GENERATORS: tuple[Generator, ...] = ("python", "numpy", "torch", "tensorflow", "keras")
# Keras takes the seeds of its initialisers and dropout from Python's generator, and none from TensorFlow's.
_SEEDERS: dict[str, tuple[Generator, ...]] = {
    "random.seed": ("python", "keras"),
    "random.setstate": ("python",),
    "numpy.random.seed": ("numpy",),
    "numpy.random.set_state": ("numpy",),
    "torch.manual_seed": ("torch",),
    "torch.random.manual_seed": ("torch",),
    "torch.set_rng_state": ("torch",),
    "tensorflow.random.set_seed": ("tensorflow",),
    # In the graphs of TensorFlow 1, the graph's seed also reaches Keras.
    "tensorflow.set_random_seed": ("tensorflow", "keras"),
    "tensorflow.random.set_random_seed": ("tensorflow", "keras"),
    "tensorflow.compat.v1.set_random_seed": ("tensorflow", "keras"),
}
# Many libraries have a function of such a name that seeds every generator that is installed.
_SEED_ALL = word_set(
    """set_seed set_seeds seed_everything seed_all set_random_seed set_all_seeds set_determinism fix_seed
    fix_random_seed fix_random_seeds set_global_seed set_global_seeds manual_seed enable_full_determinism"""
)
# Without a seed these take one from the operating system, whatever the global generators were given.
CONSTRUCTORS = word_set("random.Random numpy.random.default_rng numpy.random.RandomState")
# Since SciPy 1.15 it makes a generator of its own. Before, it drew from NumPy's.
SVDS = "scipy.sparse.linalg.svds"
NUMPY_GLOBAL = "numpy.random.mtrand._rand"
SEED_KEYWORDS = ("random_state", "seed", "generator", "rng", "v0")
LIBRARIES = ("random", "torch", "tensorflow", "keras", "sklearn", "surprise", "scipy", "imblearn", "sample")

_PYTHON = word_set(
    """random randint randrange choice choices sample shuffle uniform gauss normalvariate lognormvariate expovariate
    betavariate gammavariate triangular paretovariate weibullvariate vonmisesvariate getrandbits randbytes"""
)
_NUMPY = word_set(
    """rand randn randint random random_sample random_integers ranf sample choice shuffle permutation bytes normal
    uniform standard_normal binomial poisson beta gamma exponential multinomial multivariate_normal dirichlet laplace
    lognormal geometric chisquare logistic standard_t triangular weibull zipf"""
)
_SKLEARN = word_set(
    """RandomForestClassifier RandomForestRegressor ExtraTreesClassifier ExtraTreesRegressor BaggingClassifier
    BaggingRegressor IsolationForest KMeans MiniBatchKMeans GaussianMixture MLPClassifier MLPRegressor SGDClassifier
    SGDRegressor ShuffleSplit StratifiedShuffleSplit GroupShuffleSplit RepeatedKFold RepeatedStratifiedKFold
    RandomizedSearchCV TruncatedSVD LatentDirichletAllocation DecisionTreeClassifier DecisionTreeRegressor shuffle
    resample make_blobs make_classification make_regression make_moons make_circles GradientBoostingClassifier
    GradientBoostingRegressor AdaBoostRegressor ExtraTreeClassifier ExtraTreeRegressor BisectingKMeans
    BayesianGaussianMixture FastICA MDS RANSACRegressor BernoulliRBM GaussianRandomProjection SparseRandomProjection
    RBFSampler permutation_importance SMOTE ADASYN BorderlineSMOTE RandomOverSampler RandomUnderSampler
    SpectralClustering"""
)
# These draw only with one of the settings.
_SKLEARN_WITH: dict[str, tuple[str, tuple[object, ...]]] = {
    "LogisticRegression": ("solver", ("sag", "saga")),
    "PCA": ("svd_solver", ("randomized",)),
    "SVC": ("probability", (True,)),
    "TSNE": ("init", ("random",)),
    "NMF": ("init", ("random",)),
}
_SCIPY = word_set("rvs kmeans kmeans2 random rand differential_evolution dual_annealing basinhopping")
_SURPRISE = word_set("SVD SVDpp NMF CoClustering NormalPredictor KFold ShuffleSplit")
_TORCH = word_set(
    """rand randn randint randperm rand_like randn_like randint_like bernoulli multinomial normal poisson random_split
    RandomSampler SubsetRandomSampler WeightedRandomSampler Linear Bilinear Embedding EmbeddingBag Conv1d Conv2d Conv3d
    ConvTranspose2d RNN LSTM GRU MultiheadAttention Dropout Dropout2d uniform_ normal_ trunc_normal_ xavier_uniform_
    xavier_normal_ kaiming_uniform_ kaiming_normal_ orthogonal_ xavier_uniform xavier_normal
    LazyLinear LazyConv2d ConvTranspose1d RNNCell LSTMCell GRUCell Transformer TransformerEncoderLayer
    TransformerDecoderLayer"""
)
_AUGMENTATIONS = ("Random", "ColorJitter", "AutoAugment", "RandAugment", "TrivialAugment", "AugMix")
_TENSORFLOW = word_set(
    """normal uniform truncated_normal shuffle categorical random_normal random_uniform random_shuffle dropout Dense
    Embedding Conv1D Conv2D Conv2DTranspose SimpleRNN LSTM GRU Dropout xavier_initializer RandomFlip RandomRotation
    RandomZoom RandomCrop"""
)
_SHUFFLES_BY_DEFAULT = {"train_test_split": True, "KFold": False, "StratifiedKFold": False, "DataLoader": False}


def seeded_by(name: str) -> tuple[Generator, ...]:
    """The global generators that a library function seeds."""
    if name in _SEEDERS:
        return _SEEDERS[name]
    return GLOBAL_GENERATORS if name.rpartition(".")[2] in _SEED_ALL and not name.startswith("torch.") else ()


def generator_of(name: str, call: ast.Call) -> Generator | None:
    """The generator from which a call of this library function draws when it is given no seed of its own."""
    if name in CONSTRUCTORS or name == SVDS:
        return "own"
    owner, _, last = name.rpartition(".")
    library = name.partition(".")[0]
    if library in ("sklearn", "torch", "surprise") and _shuffles(last, call):
        return "torch" if library == "torch" else "numpy"
    if library in ("torch", "torchvision"):
        return "torch" if _draws_in_torch(name, call) else None
    if library in ("tensorflow", "keras"):
        if last not in _TENSORFLOW or _has_own_initialiser(call):
            return None
        return "keras" if "keras" in owner.split(".") else "tensorflow"
    if owner == "random":
        return "python" if last in _PYTHON else None
    if library in ("sklearn", "imblearn"):
        return "numpy" if _draws_in_sklearn(last, call) else None
    known = {"surprise": _SURPRISE, "scipy": _SCIPY}.get(library, ())
    return "numpy" if last in (_NUMPY if owner == "numpy.random" else known) else None


def makes_weights(name: str) -> bool:
    """Whether a draw only gives a network its first weights, or acts only while it is trained."""
    layers = ("torch.nn.", "torchvision.models.", "keras.layers.", "tensorflow.keras.layers.")
    return name.startswith(layers)


def _draws_in_torch(name: str, call: ast.Call) -> bool:
    owner, _, last = name.rpartition(".")
    if owner.startswith("torchvision.transforms"):
        return last.startswith(_AUGMENTATIONS)
    if owner == "torchvision.models" and last.islower() and not last.startswith(("get_", "list_")):
        weights = argument(call, 0, "weights", "pretrained")
        return weights is None or (isinstance(weights, ast.Constant) and not weights.value)
    return last in _TORCH and not owner.startswith("torchvision")


def _has_own_initialiser(call: ast.Call) -> bool:
    """An initialiser object may carry a seed. One that is named, such as `"he_normal"`, cannot."""
    given = argument(call, None, "kernel_initializer", "embeddings_initializer", "weights")
    return given is not None and not any(word in str(literal(given)) for word in ("normal", "uniform", "orthogonal"))


def _draws_in_sklearn(name: str, call: ast.Call) -> bool:
    if name in _SKLEARN_WITH:
        keyword, values = _SKLEARN_WITH[name]
        return literal(argument(call, None, keyword)) in values
    start = argument(call, None, "init")
    given_centres = name == "KMeans" and start is not None and not isinstance(start, ast.Constant)
    return name in _SKLEARN and not given_centres


def _shuffles(name: str, call: ast.Call) -> bool:
    given = argument(call, None, "shuffle")
    return name in _SHUFFLES_BY_DEFAULT and (_SHUFFLES_BY_DEFAULT[name] if given is None else literal(given) is True)


def purpose_of(name: str) -> Purpose:
    """What a draw is for, going by the function that makes it."""
    last = name.rpartition(".")[2]
    if last in ("shuffle", "permutation", "randperm") or last in _SHUFFLES_BY_DEFAULT:
        return "order"
    return "selection" if last in ("choice", "choices", "sample", "resample") else "values"
