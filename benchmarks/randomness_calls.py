"""The calls that `randomness.py` tries, as source text. Most are built from the libraries' own signatures."""

import importlib
import inspect
import random
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import keras
import numpy as np
import pandas as pd
import scipy.sparse
import sklearn
import surprise
import torch
from randomness_values import ARGUMENTS, BY_NAME, OPTIONS, WRITTEN

LIBRARIES = "random numpy pandas scipy sklearn imblearn surprise torch torchvision keras tensorflow transformers"
IMPORTS = f"import {', '.join(LIBRARIES.split())}"
SEED_PARAMETERS = ("random_state", "rng", "seed", "generator")
# Every public name of these is tried.
WHOLE = """random numpy.random torch.nn torch.nn.init torchvision.transforms torchvision.transforms.v2 keras.random
    keras.initializers"""
# Of these, the names that take a seed or an initialiser.
SEEDABLE = """scipy.stats scipy.stats.qmc scipy.cluster.vq scipy.optimize scipy.sparse scipy.sparse.linalg scipy.linalg
    imblearn.over_sampling imblearn.under_sampling imblearn.combine imblearn.ensemble surprise surprise.model_selection
    torch.utils.data keras.layers tensorflow.random sklearn.utils sklearn.utils.extmath"""
SEEDERS = [
    "random.setstate(random.Random(0).getstate())",
    "numpy.random.set_state(numpy.random.RandomState(0).get_state())",
    "torch.random.manual_seed(0)",
    "torch.cuda.manual_seed_all(0)",
    "torch.set_rng_state(torch.Generator().manual_seed(0).get_state())",
    "tensorflow.compat.v1.set_random_seed(0)",
    "tensorflow.compat.v1.random.set_random_seed(0)",
    "tensorflow.keras.utils.set_random_seed(0)",
    "transformers.set_seed(0)",
    "transformers.Trainer(NET, transformers.TrainingArguments(FOLDER))",
]
# One draw from each global generator, to see which of them a seeder reaches.
WITNESSES = ["random.random()", "numpy.random.rand()", "torch.rand(3)", "tensorflow.random.normal([3])"]
WITNESSES += ["use(keras.layers.Dense(3))"]

_DICE = np.random.default_rng(0)
X = _DICE.integers(1, 6, (60, 6)).astype(float)  # whole numbers, so that there are ties to break
y = np.where(np.arange(60) % 3 == 0, 1, 0)
NEW = _DICE.uniform(1, 5, (30, 6))
TABLE = pd.DataFrame(X, columns=list("abcdef")).assign(label=y)
_RATED = pd.DataFrame({"user": np.arange(200) % 20, "item": np.arange(200) // 7, "stars": _DICE.integers(1, 6, 200)})
RATINGS = surprise.Dataset.load_from_df(_RATED, surprise.Reader())
IMAGE = torch.from_numpy(_DICE.integers(0, 255, (3, 16, 16), dtype=np.uint8))
TENSOR = torch.from_numpy(_DICE.uniform(0, 1, (4, 4, 4, 4))).float()
_OUTPUTS = ("predict_proba", "decision_function", "predict", "transform", "score_samples")
_FITTED = ("labels_", "embedding_", "row_labels_", "covariance_", "best_params_")


def use(made: Any) -> Any:
    """What an object gives when it is put to its usual use."""
    library = type(made).__module__.partition(".")[0]
    if library == "surprise":
        if hasattr(made, "split"):
            return [[row[:3] for row in held] for _, held in made.split(RATINGS)]
        made.fit(RATINGS.build_full_trainset())
        return [made.predict(user, 3).est for user in range(20)]
    if library == "torchvision" and not list(getattr(made, "parameters", list)()):
        return [made(IMAGE) for _ in range(12)]
    if isinstance(made, torch.nn.Module):
        is_lazy = getattr(made, "has_uninitialized_params", bool)()
        outputs = _first_that_works(made, [TENSOR, TENSOR[0], TENSOR[None]]) if is_lazy or not made.state_dict() else 0
        return [outputs, *made.parameters()]
    if isinstance(made, keras.layers.Layer):
        images = [TENSOR.numpy()[..., :3], TENSOR.numpy()[0], TENSOR.numpy()[None]]
        images = images[1:] if getattr(made, "rank", 0) == 1 and "LSTM" not in type(made).__name__ else images
        return _first_that_works(lambda given: _outputs(made, given), images)
    if isinstance(made, keras.Initializer):
        return made((4, 4))
    return _use_estimator(made)


def _outputs(layer: Any, given: np.ndarray) -> list[Any]:
    return [layer(given, training=True) for _ in range(4)]


def _use_estimator(made: Any) -> Any:
    if hasattr(made, "split"):
        return list(made.split(X, y, np.arange(60) // 4))
    if hasattr(made, "fit_resample"):
        return made.fit_resample(X, y)
    if hasattr(made, "fit"):
        _first_that_works(lambda answers: made.fit(X, answers), [y, np.c_[y, y[::-1], np.roll(y, 1)]])
        outputs = [getattr(made, name)(NEW) for name in _OUTPUTS if hasattr(made, name)]
        return outputs or [getattr(made, name, 0) for name in _FITTED]
    if hasattr(made, "random"):
        return [made.random() for _ in range(4)]
    return made.random_raw(4) if hasattr(made, "random_raw") else list(made)


def _first_that_works(work: Callable[[Any], Any], inputs: list[Any]) -> Any:
    for given in inputs[:-1]:
        with suppress(Exception):
            return work(given)
    return work(inputs[-1])


def numbers(value: Any) -> Iterator[float]:
    """Every number in a result, in order."""
    if isinstance(value, (str, bytes)):
        yield from value.encode() if isinstance(value, str) else value
    elif isinstance(value, (bool, int, float, np.number)):
        yield float(np.real(value))
    elif scipy.sparse.issparse(value):
        yield from value.toarray().ravel()
    elif isinstance(value, dict):
        yield from numbers([item for key, item in value.items() if "time" not in str(key)])
    elif isinstance(value, torch.Tensor):
        yield from value.detach().double().ravel().tolist()
    elif hasattr(value, "__array__") and np.asarray(value).dtype != object:
        yield from np.asarray(value, dtype=float).ravel()
    elif isinstance(value, (list, tuple, np.ndarray, Iterator, torch.utils.data.Dataset)):
        yield from (number for item in value for number in numbers(item))
    elif hasattr(value, "__dict__"):
        yield from numbers({name: item for name, item in vars(value).items() if not name.startswith("_")})


def changed(work: Callable[[Any], Any], value: Any) -> Any:
    """The value after a call that works in place."""
    work(value)
    return value


def keras_network() -> keras.Model:
    """A network whose first weights are always the same."""
    network = keras.Sequential([keras.layers.Dense(1, kernel_initializer="ones")])
    network.compile(keras.optimizers.SGD(0.005), "mse", run_eagerly=True)
    return network


def _modules() -> Iterator[tuple[str, bool]]:
    yield from ((name, True) for name in WHOLE.split())
    own = [f"sklearn.{name}" for name in sklearn.__all__ if inspect.ismodule(getattr(sklearn, name))]
    yield from ((name, False) for name in (*SEEDABLE.split(), *own))


def calls() -> Iterator[tuple[str, str]]:
    """Each call with the dotted name that it is about."""
    for module_name, is_whole in _modules():
        module = importlib.import_module(module_name)
        for name in sorted(getattr(module, "__all__", None) or dir(module)):
            member, dotted = getattr(module, name, None), f"{module_name}.{name}"
            if callable(member) and name[0] != "_" and ARGUMENTS.get(dotted, "") is not None:
                yield from ((dotted, code) for code in _calls_of(dotted, member, is_whole))
    yield from WRITTEN


def _calls_of(name: str, member: Any, is_wanted: bool) -> Iterator[str]:
    """The plain call; that with a seed by keyword and by position; and that with each option which may draw."""
    try:
        parameters = dict(inspect.signature(member).parameters)
    except ValueError:
        parameters = {}
    seed = next((parameter for parameter in SEED_PARAMETERS if parameter in parameters), None)
    if not (is_wanted or seed or any(parameter.endswith("_initializer") for parameter in parameters)):
        return

    def call(*given: str) -> str:
        code = f"{name}({', '.join(filter(None, given))})"
        return f"use({code})" if inspect.isclass(member) else code

    named = [p for p in parameters.values() if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)]
    needed = [p for p in named if p.default is p.empty]
    plain = ARGUMENTS.get(name) or ", ".join(
        BY_NAME.get(p.name, "4") if p.kind is not p.KEYWORD_ONLY else f"{p.name}={BY_NAME.get(p.name, '4')}"
        for p in needed
    )
    few = "n_estimators=4" if "n_estimators" in parameters else ""
    yield call(plain, few)
    for option in (option for option in OPTIONS if option in parameters and f"{option}=" not in plain):
        values = _choices(member, option) or OPTIONS[option]
        yield from (call(plain, few, f"{option}={value!r}") for value in values if value != parameters[option].default)
    if seed and name.partition(".")[0] != "random":
        value = "torch.Generator().manual_seed(1)" if name.startswith("torch") else "1"
        shuffled = "shuffle=True" if "shuffle" in parameters and "shuffle=" not in plain else ""
        yield call(plain, few, shuffled, f"{seed}={value}")
        before = named[: named.index(parameters[seed])][len(needed) :]
        if parameters[seed].kind is inspect.Parameter.POSITIONAL_OR_KEYWORD and "=" not in plain:
            skipped = max(len(eval(f"(lambda *given: given)({plain})", NAMES)) - len(needed), 0)
            yield call(plain, *("True" if p.name == "shuffle" else repr(p.default) for p in before[skipped:]), value)


def _choices(member: Any, option: str) -> list[object]:
    """The words that scikit-learn allows for an option."""
    constraints = getattr(member, "_parameter_constraints", {}).get(option, ())
    return sorted(word for each in constraints for word in getattr(each, "options", ()) if isinstance(word, str))


NAMES: dict[str, Any] = {library: importlib.import_module(library) for library in LIBRARIES.split()} | {
    "X": X,
    "y": y,
    "NEW": NEW,
    "TABLE": TABLE,
    "RATINGS": RATINGS,
    "TENSOR": TENSOR,
    "tf": importlib.import_module("tensorflow"),  # defaults are spelt `tf.float32`
    "LARGE": _DICE.normal(size=(600, 520)),
    "NET": torch.nn.Linear(1, 1),
    "FOLDER": tempfile.gettempdir(),
    "DICE": random.Random(0),
    "use": use,
    "changed": changed,
    "keras_network": keras_network,
}
