"""The arguments with which `randomness_calls.py` fills in signatures, and the calls that no signature leads to."""

_TREE = "sklearn.neighbors.KNeighborsClassifier()"
_BOWL = "lambda v: numpy.sum(numpy.sin(5 * v) + v * v / 9)"
_SAMPLE = "NEW[:, 0]"

# A required parameter gets the value of its name, or else 4.
BY_NAME = {
    **dict.fromkeys(("X", "M", "A", "obs", "data", "input_matrix"), "X"),
    **dict.fromkeys(("population", "seq", "dataset", "data_source", "indices", "weights"), "list(range(1, 30))"),
    **dict.fromkeys(("estimator", "base_estimator"), _TREE),
    **dict.fromkeys(("shape", "size", "input_shape"), "(4, 4)"),
    **dict.fromkeys(("p", "rate", "sparsity", "probabilities", "factor", "stddev"), "0.5"),
    **dict.fromkeys(("height_factor", "width_factor"), "0.3"),
    **dict.fromkeys(("kernel_size", "num_heads", "nhead", "height", "width", "k_or_guess", "k"), "2"),
    **dict.fromkeys(("a", "low", "left", "minval", "dim"), "1"),
    "y": "y",
    "tensor": "torch.zeros(4, 4)",
    "x": "TENSOR.numpy()",
    "inputs": "TENSOR.numpy()",
    "value": "NEW",
    "logits": "NEW",
    "value_range": "(0, 1)",
    "func": _BOWL,
    "bounds": "[(-9, 9)] * 4",
    "x0": "[3.0] * 4",
    "transforms": "[torch.abs, torch.zeros_like, torchvision.transforms.functional.invert]",
    "param_distributions": "{'n_neighbors': list(range(1, 30))}",
    "right": "9",
}
# Options that may switch drawing on or off, with their values where scikit-learn does not list them.
OPTIONS: dict[str, list[object]] = {
    **{name: [True, False] for name in ("shuffle", "probability", "early_stopping", "sample_posterior")},
    **{name: [] for name in ("solver", "svd_solver", "eigen_solver", "init", "selection", "strategy", "algorithm")},
}


def _each(module: str, names: str, arguments: str | None) -> dict[str, str | None]:
    return {f"{module}.{name}": arguments for name in names.split()}


# The whole argument list. None leaves a name out: it seeds, is only a base class, downloads, or is tried in `WRITTEN`.
ARGUMENTS = {
    **_each("random", "seed getstate setstate shuffle SystemRandom", None),
    **_each("random", "randrange getrandbits", "40"),
    **_each("random", "randint uniform", "1, 99"),
    **_each("numpy.random", "seed get_state set_state shuffle Generator BitGenerator SeedSequence default_rng", None),
    **_each("numpy.random", "get_bit_generator set_bit_generator", None),
    **_each("numpy.random", "choice permutation randint random_integers poisson", "999"),
    **_each("numpy.random", "power weibull pareto", "2"),
    **_each("numpy.random", "geometric logseries", "0.7, 30"),
    **_each("numpy.random", "zipf", "2, 30"),
    **_each("numpy.random", "binomial negative_binomial", "99, 0.5"),
    **_each("numpy.random", "hypergeometric", "9, 9, 9, 30"),
    **_each("numpy.random", "multinomial", "99, [0.5, 0.5]"),
    **_each("numpy.random", "dirichlet", "[1, 1]"),
    **_each("numpy.random", "multivariate_normal", "[0, 0], [[1, 0], [0, 1]]"),
    **_each("sklearn.utils", "shuffle resample", "X"),
    **_each("sklearn.utils", "check_random_state", None),
    **_each("sklearn.model_selection", "train_test_split", "X"),
    **_each("sklearn.model_selection", "RandomizedSearchCV", f"{_TREE}, {BY_NAME['param_distributions']}, n_iter=2"),
    **_each("sklearn.model_selection", "permutation_test_score", f"{_TREE}, X, y, n_permutations=3"),
    **_each("sklearn.inspection", "permutation_importance", f"{_TREE}.fit(X, y), X, y, n_repeats=1"),
    **_each("sklearn.datasets", "make_biclusters make_checkerboard", "(9, 9), 2"),
    **_each("sklearn.datasets", "make_hastie_10_2", "50"),
    **_each("sklearn.datasets", "load_files fetch_20newsgroups fetch_covtype fetch_kddcup99 fetch_rcv1", None),
    **_each("sklearn.datasets", "fetch_olivetti_faces", None),
    **_each("sklearn.metrics", "silhouette_score", "X, y"),
    **_each("sklearn.random_projection", "GaussianRandomProjection SparseRandomProjection", "2"),
    **_each("sklearn.linear_model", "RANSACRegressor", None),
    **_each("sklearn.neural_network", "BernoulliRBM", None),
    **_each("sklearn.mixture", "GaussianMixture BayesianGaussianMixture", "n_components=3"),
    **_each("sklearn.decomposition", "PCA KernelPCA NMF MiniBatchNMF FactorAnalysis SparsePCA", "2"),
    **_each("sklearn.decomposition", "DictionaryLearning MiniBatchDictionaryLearning", "2, max_iter=3"),
    **_each("sklearn.manifold", "TSNE", "max_iter=250, perplexity=5"),
    **_each("sklearn.ensemble", "HistGradientBoostingClassifier HistGradientBoostingRegressor", "max_iter=4"),
    **_each("scipy.sparse", "random rand", "9, 9, 0.3"),
    **_each("scipy.sparse", "random_array", "(9, 9), density=0.3"),
    **_each("scipy.sparse.linalg", "svds", "NEW, 3"),
    **_each("scipy.sparse.linalg", "eigs eigsh", "NEW @ NEW.T, 3"),
    **_each("scipy.cluster.vq", "kmeans", "X, 5, 1"),
    **_each("scipy.cluster.vq", "kmeans2", "X, 5"),
    **_each("scipy.optimize", "differential_evolution dual_annealing", f"{_BOWL}, [(-9, 9)] * 4, maxiter=2"),
    **_each("scipy.optimize", "basinhopping", f"{_BOWL}, [3.0] * 4, 3"),
    **_each("scipy.stats", "bootstrap", f"({_SAMPLE},), numpy.mean, n_resamples=20"),
    **_each("scipy.stats", "permutation_test", f"({_SAMPLE}, X[:, 0]), lambda a, b: a.mean(), n_resamples=20"),
    **_each("surprise.model_selection", "train_test_split", "RATINGS"),
    **_each("surprise.model_selection", "RandomizedSearchCV", None),
    **_each("imblearn.over_sampling", "SMOTENC", "[0]"),
    **_each("torch.utils.data", "random_split", "list(range(30)), [20, 10]"),
    **_each("torch.nn", "Transformer", "4, 2, 1, 1, 4"),
    **_each("torch.nn", "GRU LSTM RNN", "4, 4"),
    **_each("torch.nn", "RNNBase RNNCellBase", None),
    **_each("torch.nn.init", "kaiming_normal kaiming_uniform normal orthogonal uniform", "torch.zeros(4, 4)"),
    **_each("torch.nn.init", "xavier_normal xavier_uniform", "torch.zeros(4, 4)"),
    **_each("torch.nn.init", "sparse", "torch.zeros(4, 4), 0.5"),
    **_each("sklearn.model_selection", "BaseShuffleSplit", None),
    **_each("torchvision.transforms", "RandomAffine RandomRotation", "90"),
    **_each("torchvision.transforms.v2", "RandomAffine RandomRotation", "90"),
    **_each("keras.layers", "Embedding", "4, 4"),
    **_each("keras.random", "SeedGenerator", None),
    **_each("keras.random", "binomial", "(4, 4), 9, 0.5"),
    **_each("tensorflow.random", "set_seed create_rng_state split fold_in", None),
    **_each("torchvision.transforms", "ColorJitter", "0.5"),
    **_each("torchvision.transforms.v2", "ColorJitter", "0.5"),
}

_WRITTEN = {
    "random.shuffle": ["changed(lambda rows: random.shuffle(rows), list(range(30)))"],
    "random.Random": ["random.Random(1).random()"],
    "numpy.random.shuffle": ["changed(lambda rows: numpy.random.shuffle(rows), X.copy())"],
    "numpy.random.default_rng": [f"use(numpy.random.default_rng({seed}))" for seed in ("", "1", "None")],
    "numpy.random.PCG64": [f"use(numpy.random.Generator(numpy.random.PCG64({seed})))" for seed in ("", "1")],
    "pandas.sample": [
        *(f"TABLE.sample({given})" for given in ("20", "frac=0.5", "20, random_state=1", "20, None, False, None, 1")),
        "TABLE['a'].sample(20)",
        "TABLE.groupby('label').sample(9)",
    ],
    "sklearn.decomposition.PCA": [f"sklearn.decomposition.PCA({n}).fit_transform(LARGE)" for n in ("5", "", "0.1")],
    "sklearn.decomposition.TruncatedSVD": ["sklearn.decomposition.TruncatedSVD(5).fit_transform(LARGE)"],
    "sklearn.utils.extmath.randomized_svd": ["sklearn.utils.extmath.randomized_svd(LARGE, 5)[1]"],
    "sklearn.linear_model.RANSACRegressor": ["sklearn.linear_model.RANSACRegressor().fit(NEW, X[:30, 0]).predict(X)"],
    "sklearn.neural_network.BernoulliRBM": ["sklearn.neural_network.BernoulliRBM(4).fit_transform(X / 5)"],
    "surprise.NormalPredictor": ["use(surprise.NormalPredictor())"],
    "keras.layers.MultiHeadAttention": ["keras.layers.MultiHeadAttention(2, 2)(NEW[None], NEW[None])"],
    "sklearn.cluster.KMeans": ["use(sklearn.cluster.KMeans(3, init=X[:3], n_init=1))"],
    "sklearn.feature_selection.mutual_info_classif": [
        "sklearn.feature_selection.mutual_info_classif(X, y, discrete_features=True)",
        "sklearn.feature_selection.SelectKBest(sklearn.feature_selection.mutual_info_classif, k=2).fit(X, y).scores_",
    ],
    "sklearn.metrics.silhouette_score": ["sklearn.metrics.silhouette_score(X, y, sample_size=20)"],
    "scipy.stats.rvs": ["scipy.stats.norm.rvs(size=3)", "scipy.stats.norm.rvs(size=3, random_state=1)"],
    "scipy.cluster.vq.kmeans": ["scipy.cluster.vq.kmeans(X, X[:3])", "scipy.cluster.vq.kmeans(X, numpy.array(X[:3]))"],
    "scipy.cluster.vq.kmeans2": ["scipy.cluster.vq.kmeans2(X, X[:3], minit='matrix')"],
    "scipy.sparse.linalg.svds": ["scipy.sparse.linalg.svds(NEW, 3, v0=numpy.ones(6))"],
    "surprise.model_selection.cross_validate": [
        f"surprise.model_selection.cross_validate(surprise.SlopeOne(), RATINGS{folds})"
        for folds in ("", ", cv=2", ", cv=surprise.model_selection.KFold(2, 1)")
    ],
    "surprise.model_selection.GridSearchCV": [
        "changed(lambda search: search.fit(RATINGS), surprise.model_selection.GridSearchCV(surprise.SlopeOne, {}))"
        ".best_score"
    ],
    **{f"torch.{name}": [f"torch.{name}(30)"] for name in ("rand", "randn", "randperm")},
    **{f"torch.{name}": [f"torch.{name}(TENSOR)"] for name in ("rand_like", "randn_like", "bernoulli", "poisson")},
    "torch.randint": ["torch.randint(9, (30,))", "torch.randint(9, (30,), generator=torch.Generator().manual_seed(1))"],
    "torch.randint_like": ["torch.randint_like(TENSOR, 9)"],
    "torch.multinomial": ["torch.multinomial(TENSOR.ravel(), 9)"],
    "torch.normal": ["torch.normal(0, 1, (3,))"],
    "torch.utils.data.DataLoader": ["use(torch.utils.data.DataLoader(list(range(30)), 4, True))"],
    "torchvision.models.squeezenet1_1": ["next(torchvision.models.squeezenet1_1().parameters())"],
    "keras.layers.Dense": [
        f"use(keras.layers.Dense(3, kernel_initializer={given}))"
        for given in ("'ones'", "'he_normal'", "keras.initializers.HeNormal(1)")
    ],
    "keras.fit": [
        f"keras_network().fit(X, y, epochs=1, batch_size=30, verbose=0{more}).history"
        for more in ("", ", shuffle=False")
    ],
    "tensorflow.nn.dropout": ["tensorflow.nn.dropout(NEW, 0.5)"],
    **{
        f"tensorflow.compat.v1.{name}": [f"tensorflow.compat.v1.{name}([9])"]
        for name in ("random_normal", "random_uniform", "truncated_normal")
    },
    "tensorflow.compat.v1.random_shuffle": ["tensorflow.compat.v1.random_shuffle(NEW)"],
}
WRITTEN = [(name, code) for name, codes in _WRITTEN.items() for code in codes]
