"""Which library calls draw random numbers, from which generator, and which calls seed it.

`benchmarks/randomness.py` holds every entry against the installed libraries, and finds those that are missing.
"""

import ast
from collections.abc import Callable
from typing import Literal, NamedTuple

from rules.source.syntax import argument, last_name, literal, word_set

# What draws from its `own` generator takes a seed from the operating system, whatever the global ones were given.
Generator = Literal["python", "numpy", "torch", "tensorflow", "keras", "own"]
Purpose = Literal["order", "selection", "values"]


class Entry(NamedTuple):
    """A call that draws. One that is not `certain` gives another result only on some data, or in some versions."""

    generator: Generator
    seed_position: int | None = None  # where a seed may be given without a keyword
    certain: bool = True


GLOBAL_GENERATORS: tuple[Generator, ...] = ("python", "numpy", "torch", "tensorflow", "keras")
# Keras takes the seeds of its initialisers and dropout from Python's generator, and none from TensorFlow's.
_SEEDERS: dict[str, tuple[Generator, ...]] = {
    "random.seed": ("python", "keras"),
    "random.setstate": ("python", "keras"),
    "numpy.random.seed": ("numpy",),
    "numpy.random.set_state": ("numpy",),
    "torch.manual_seed": ("torch",),
    "torch.random.manual_seed": ("torch",),
    "torch.set_rng_state": ("torch",),
    "tensorflow.random.set_seed": ("tensorflow",),
    "tensorflow.compat.v1.set_random_seed": ("tensorflow",),
    "tensorflow.compat.v1.random.set_random_seed": ("tensorflow",),
    # Only TensorFlow 1 has these. Its Keras is not the one that was measured, and gets the benefit of the doubt.
    "tensorflow.set_random_seed": ("tensorflow", "keras"),
    "tensorflow.random.set_random_seed": ("tensorflow", "keras"),
}
# These seed with a default of their own as soon as they are made.
TRAINERS = word_set("transformers.Trainer transformers.Seq2SeqTrainer")
# Many libraries have a function of such a name. Which generators it seeds depends on the version and the backend.
_SEED_ALL = word_set(
    """set_seed set_seeds seed_everything seed_all set_random_seed set_all_seeds set_determinism fix_seed
    fix_random_seed fix_random_seeds set_global_seed set_global_seeds manual_seed enable_full_determinism"""
)
SVDS = "scipy.sparse.linalg.svds"  # since SciPy 1.15 it makes a generator of its own; before, it drew from NumPy's
NUMPY_GLOBAL = "numpy.random.mtrand._rand"
TABLE_SAMPLE, KERAS_FIT = "pandas.sample", "keras.fit"  # methods, which are known by their arguments
SEED_KEYWORDS = ("random_state", "seed", "generator", "rng", "v0")
LIBRARIES = ("random", "torch", "tensorflow", "keras", "sklearn", "surprise", "scipy", "imblearn", "sample")

_CONSTRUCTORS = "RandomState default_rng MT19937 PCG64 PCG64DXSM Philox SFC64"
CONSTRUCTORS = frozenset(("random.Random", *(f"numpy.random.{name}" for name in _CONSTRUCTORS.split())))
# By library and generator. `name:2` takes its seed as the third argument too, and `name?` is not certain.
_NAMES: dict[tuple[str, Generator], str] = {
    ("random", "own"): "Random:0",
    ("random", "python"): """betavariate choice choices expovariate gammavariate gauss getrandbits lognormvariate
        normalvariate paretovariate randbytes randint random randrange sample shuffle triangular uniform
        vonmisesvariate weibullvariate""",
    ("numpy.random", "own"): " ".join(f"{name}:0" for name in _CONSTRUCTORS.split()),
    ("numpy.random", "numpy"): """beta binomial bytes chisquare choice dirichlet exponential f gamma geometric gumbel
        hypergeometric laplace logistic lognormal logseries multinomial multivariate_normal negative_binomial
        noncentral_chisquare noncentral_f normal pareto permutation poisson power rand randint randn random
        random_integers random_sample ranf rayleigh sample shuffle standard_cauchy standard_exponential standard_gamma
        standard_normal standard_t triangular uniform vonmises wald weibull zipf""",
    ("pandas", "numpy"): "sample:4",
    ("scipy", "own"): "Halton LatinHypercube MultivariateNormalQMC PoissonDisk Sobol svds:8",
    ("scipy", "numpy"): """basinhopping:12 bootstrap clarkson_woodruff_transform:2 differential_evolution:9
        dual_annealing:10 kmeans kmeans2 permutation_test rand:5 random:5 random_array rvs""",
    ("sklearn", "numpy"): """AdaBoostRegressor BaggingClassifier BaggingRegressor BayesianGaussianMixture BernoulliRBM
        BisectingKMeans DecisionTreeClassifier DecisionTreeRegressor DummyClassifier EllipticEnvelope?
        ExtraTreeClassifier ExtraTreeRegressor ExtraTreesClassifier ExtraTreesRegressor FastICA GaussianMixture
        GaussianRandomProjection GradientBoostingClassifier? GradientBoostingRegressor? GroupKFold GroupShuffleSplit
        HalvingRandomSearchCV IsolationForest KFold KMeans LatentDirichletAllocation LogisticRegression? MDS
        MLPClassifier MLPRegressor MinCovDet? MiniBatchKMeans MiniBatchNMF MiniBatchSparsePCA NMF
        NeighborhoodComponentsAnalysis NuSVC? Nystroem PCA? ParameterSampler PassiveAggressiveClassifier
        PassiveAggressiveRegressor PolynomialCountSketch RANSACRegressor RBFSampler RandomForestClassifier
        RandomForestRegressor RandomTreesEmbedding RandomizedSearchCV RepeatedKFold RepeatedStratifiedKFold
        SGDClassifier SGDOneClassSVM:6 SGDRegressor SVC? ShuffleSplit SkewedChi2Sampler SparseRandomProjection
        SpectralBiclustering SpectralClustering SpectralCoclustering StratifiedGroupKFold:2 StratifiedKFold
        StratifiedShuffleSplit TSNE TheilSenRegressor? TruncatedSVD? dict_learning? fast_mcd? fastica k_means
        kmeans_plusplus learning_curve make_biclusters make_blobs make_checkerboard make_circles make_classification
        make_friedman1 make_friedman2 make_friedman3 make_gaussian_quantiles make_hastie_10_2 make_low_rank_matrix
        make_moons make_multilabel_classification make_regression make_s_curve make_sparse_coded_signal
        make_sparse_uncorrelated make_spd_matrix make_swiss_roll mutual_info_classif mutual_info_regression
        non_negative_factorization permutation_importance randomized_svd? resample shuffle silhouette_score
        train_test_split""",
    ("imblearn", "numpy"): """ADASYN BalancedBaggingClassifier BalancedRandomForestClassifier BorderlineSMOTE
        ClusterCentroids CondensedNearestNeighbour EasyEnsembleClassifier InstanceHardnessThreshold OneSidedSelection
        RUSBoostClassifier RandomOverSampler RandomUnderSampler SMOTE SMOTEENN SMOTEN SMOTENC SMOTETomek SVMSMOTE""",
    ("surprise", "numpy"): """CoClustering:3 GridSearchCV KFold:1 LeaveOneOut:1 NMF:11 NormalPredictor RepeatedKFold:2
        SVD:15 SVDpp:16 ShuffleSplit:3 cross_validate train_test_split:3""",
    ("torch", "torch"): """AlphaDropout Bilinear Conv1d Conv2d Conv3d ConvTranspose1d ConvTranspose2d ConvTranspose3d
        DataLoader:12 Dropout Dropout1d Dropout2d Dropout3d Embedding EmbeddingBag FeatureAlphaDropout GRU GRUCell LSTM
        LSTMCell LazyConv1d LazyConv2d LazyConv3d LazyConvTranspose1d LazyConvTranspose2d LazyConvTranspose3d
        LazyLinear Linear LinearCrossEntropyLoss MultiheadAttention RNN RNNCell RandomSampler:3 SubsetRandomSampler:1
        Transformer TransformerDecoderLayer TransformerEncoderLayer WeightedRandomSampler:3 bernoulli kaiming_normal
        kaiming_normal_:4 kaiming_uniform kaiming_uniform_:4 multinomial normal normal_:3 orthogonal orthogonal_:2
        poisson:1 rand rand_like randint randint_like randn randn_like random_split:2 randperm sparse sparse_
        trunc_normal_:5 uniform uniform_:3 xavier_normal xavier_normal_:2 xavier_uniform xavier_uniform_:2""",
    ("torchvision", "torch"): """AugMix AutoAugment ColorJitter GaussianNoise RandAugment RandomAdjustSharpness
        RandomAffine RandomApply RandomAutocontrast RandomChannelPermutation RandomChoice RandomCrop RandomEqualize
        RandomErasing RandomGrayscale RandomHorizontalFlip RandomInvert RandomOrder RandomPerspective
        RandomPhotometricDistort RandomPosterize RandomResizedCrop RandomRotation RandomSolarize RandomVerticalFlip
        RandomZoomOut TrivialAugmentWide""",
    ("keras", "keras"): """AlphaDropout:2 AugMix:7 Conv1D Conv1DTranspose Conv2D Conv2DTranspose Conv3D Conv3DTranspose
        ConvLSTM1D ConvLSTM2D Convolution1D Convolution1DTranspose Convolution2D Convolution2DTranspose Convolution3D
        Convolution3DTranspose CutMix:1 Dense DepthwiseConv1D DepthwiseConv2D Dropout:2 Embedding GRU
        GaussianDropout:1 GaussianNoise:1 GlorotNormal:0 GlorotUniform:0 HeNormal:0 HeUniform:0 LSTM LecunNormal:0
        LecunUniform:0 MixUp:2 Mosaic:1 MultiHeadAttention Orthogonal:1 OrthogonalInitializer:1 RandAugment:4
        RandomBrightness:2 RandomColorDegeneration:3 RandomContrast:2 RandomCrop:2 RandomElasticTransform:6
        RandomErasing:4 RandomFlip:1 RandomGaussianBlur:5 RandomGrayscale:2 RandomHue:3 RandomInvert:2 RandomNormal:2
        RandomPerspective:4 RandomRotation:3 RandomSaturation:3 RandomSharpness:3 RandomTranslation:4 RandomUniform:2
        RandomZoom:4 ReversibleEmbedding SeparableConv1D SeparableConv2D SeparableConvolution1D
        SeparableConvolution2D SimpleRNN SpatialDropout1D:1 SpatialDropout2D:2 SpatialDropout3D:2 TernaryDense
        TruncatedNormal:2 VarianceScaling:3 beta:4 binomial:4 categorical:3 dropout:3 gamma:3 glorot_normal:0
        glorot_uniform:0 he_normal:0 he_uniform:0 lecun_normal:0 lecun_uniform:0 normal:4 orthogonal:1 randint:4
        random_normal:2 random_uniform:2 shuffle:2 truncated_normal:2 uniform:4 variance_scaling:3""",
    # Keras 3.10 draws the order of the rows; 3.16 takes it from the number of the epoch.
    ("keras", "tensorflow"): "fit?",
    ("tensorflow", "tensorflow"): """categorical:3 dropout:3 gamma:4 normal:4 poisson:3 random_normal:4
        random_shuffle:1 random_uniform:4 shuffle:1 truncated_normal:4 uniform:4""",
}
DRAWS = {
    f"{library}.{name.rstrip('?')}": Entry(generator, int(position) if position else None, not name.endswith("?"))
    for (library, generator), names in _NAMES.items()
    for name, _, position in (word.partition(":") for word in names.split())
}
_FROM_PYTHON = ("torchvision.transforms.RandomChoice", "torchvision.transforms.RandomOrder")
# A seed that is given to one of these reaches only some of its draws, such as a layer's dropout and not its weights.
SEED_FALLS_SHORT = word_set("keras.ConvLSTM1D keras.ConvLSTM2D keras.GRU keras.LSTM keras.SimpleRNN torch.sparse_")


class _Setting(NamedTuple):
    """An argument, and the values of it with which a call draws. None stands for an argument that is left out."""

    keyword: str
    values: tuple[object, ...]
    position: int | None = None


def _each(names: str, *settings: _Setting) -> dict[str, tuple[_Setting, ...]]:
    library, *members = names.split()
    return {f"{library}.{member}": settings for member in members}


_SHUFFLED, _UNLESS_IN_ORDER = _Setting("shuffle", (True,)), _Setting("shuffle", (True, None))
_RANDOM_START, _FOLDS = _Setting("init", ("random", "nndsvdar")), (None, *range(2, 101))
# These draw only if one of the settings holds. A value that cannot be read accuses no one.
_ONLY_WITH = {
    **_each("sklearn GroupKFold KFold StratifiedKFold learning_curve", _SHUFFLED),
    **_each("sklearn StratifiedGroupKFold", _SHUFFLED._replace(position=1)),
    **_each("sklearn train_test_split make_circles make_moons SGDOneClassSVM", _UNLESS_IN_ORDER),
    **_each("sklearn SGDClassifier SGDRegressor PassiveAggressiveClassifier", _UNLESS_IN_ORDER),
    **_each("sklearn PassiveAggressiveRegressor MiniBatchSparsePCA", _UNLESS_IN_ORDER),
    **_each("sklearn MiniBatchNMF NMF non_negative_factorization", _RANDOM_START, _SHUFFLED),
    **_each("sklearn NeighborhoodComponentsAnalysis TSNE", _RANDOM_START),
    **_each("sklearn KMeans k_means", _Setting("init", (None, "k-means++", "random"))),
    **_each("sklearn MDS", _Setting("init", (None, "random"))),
    **_each("sklearn DummyClassifier", _Setting("strategy", ("stratified", "uniform"))),
    **_each("sklearn LogisticRegression", _Setting("solver", ("sag", "saga"))),
    **_each("sklearn NuSVC SVC", _Setting("probability", (True,))),
    **_each("sklearn PCA", _Setting("svd_solver", (None, "auto", "randomized"))),
    **_each("sklearn TruncatedSVD", _Setting("algorithm", (None, "randomized"))),
    **_each("sklearn mutual_info_classif", _Setting("discrete_features", (None, "auto", False))),
    **_each("surprise KFold", _UNLESS_IN_ORDER._replace(position=2)),
    **_each("surprise ShuffleSplit train_test_split", _UNLESS_IN_ORDER._replace(position=4)),
    **_each("surprise GridSearchCV cross_validate", _Setting("cv", _FOLDS, 3)),
    **_each("torch DataLoader", _SHUFFLED._replace(position=2)),
    **_each("keras fit", _UNLESS_IN_ORDER),
}
# These draw only if an argument, by position and keyword, is a count, and not a share or the centres themselves.
_ONLY_WITH_COUNT: dict[str, tuple[int | None, str]] = {
    "scipy.kmeans": (1, "k_or_guess"),
    "scipy.kmeans2": (1, "k"),
    "sklearn.PCA": (0, "n_components"),
    "sklearn.silhouette_score": (None, "sample_size"),
}
_COUNTS = word_set("k K n n_clusters num_clusters n_components")


def seeded_by(name: str) -> tuple[Generator, ...]:
    """The global generators that a library function seeds."""
    if name in _SEEDERS:
        return _SEEDERS[name]
    if name in TRAINERS:
        return "python", "numpy", "torch", "keras"
    return GLOBAL_GENERATORS if name.rpartition(".")[2] in _SEED_ALL and not name.startswith("torch.") else ()


def short_name(name: str) -> str:
    """The library and the last name. The modules in between have changed from one version to the next."""
    owner, _, last = name.rpartition(".")
    library, *inner = owner.split(".")
    if library in ("random", "numpy"):
        return name
    return f"{'keras' if library == 'tensorflow' and 'keras' in inner else library}.{last}"


def entry_of(name: str, call: ast.Call, value_of: Callable[[ast.expr], object]) -> Entry | None:
    """How a call of this library function draws when it is given no seed. `value_of` gives None for the unknown."""
    if name.startswith("torchvision.models."):
        return Entry("torch") if _is_untrained_network(name, call) else None
    short = short_name(name)
    if short not in DRAWS or (short.startswith("keras.") and _has_own_initialiser(call)):
        return None
    if short in _ONLY_WITH and not any(_holds(setting, call, value_of) for setting in _ONLY_WITH[short]):
        return None
    if short in _ONLY_WITH_COUNT:
        given = argument(call, *_ONLY_WITH_COUNT[short])
        value = value_of(given) if given else None
        if type(value) is not int and not (value is None and last_name(given) in _COUNTS):
            return None
    return Entry("python") if name in _FROM_PYTHON else DRAWS[short]


def _holds(setting: _Setting, call: ast.Call, value_of: Callable[[ast.expr], object]) -> bool:
    given = argument(call, setting.position, setting.keyword)
    value = value_of(given) if given else None
    return value in setting.values and (value is not None or given is None)


def _is_untrained_network(name: str, call: ast.Call) -> bool:
    last, weights = name.removeprefix("torchvision.models."), argument(call, 0, "weights", "pretrained")
    is_network = last.islower() and "." not in last and not last.startswith(("get_", "list_"))
    return is_network and (weights is None or (isinstance(weights, ast.Constant) and not weights.value))


def _has_own_initialiser(call: ast.Call) -> bool:
    """An initialiser object is judged by itself. One that is named, such as `"he_normal"`, carries no seed."""
    given = argument(call, None, "kernel_initializer", "embeddings_initializer", "weights")
    return given is not None and not any(word in str(literal(given)) for word in ("normal", "uniform", "orthogonal"))


def makes_weights(name: str) -> bool:
    """Whether a draw only gives a network its first weights, or acts only while it is trained."""
    parts = ("torch.nn.", "torchvision.models.", "keras.layers.", "keras.initializers.")
    return name.removeprefix("tensorflow.").startswith(parts)


def purpose_of(name: str) -> Purpose:
    """What a draw is for, going by the function that makes it."""
    last = name.rpartition(".")[2]
    if last in ("shuffle", "permutation", "randperm", "train_test_split", "DataLoader") or last.endswith("KFold"):
        return "order"
    return "selection" if last in ("choice", "choices", "sample", "resample") else "values"
