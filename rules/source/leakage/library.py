"""What the calls of data libraries do with rows. An unknown call passes on the rows of its first argument."""

import ast
from typing import NamedTuple

from rules.source.leakage import vocabulary
from rules.source.leakage.data import (
    NOTHING,
    Data,
    Instance,
    Learner,
    Lesson,
    Rows,
    Side,
    Site,
    combined,
    measured,
    sequence,
)
from rules.source.leakage.leaks import Leaks
from rules.source.module import Module
from rules.source.syntax import argument, called, last_name, literal, words

_MODELS = ("Classifier", "Regressor", "Regression", "SVC", "SVR", "NB", "Ridge", "Lasso", "CV")  # how their names end


class Call(NamedTuple):
    """A call with its values. `receiver` is None for a function, and `qualified` is its dotted name if known."""

    module: Module
    node: ast.Call
    name: str
    qualified: str
    receiver: Data | None
    args: list[Data]
    keywords: dict[str, Data]

    @property
    def site(self) -> Site:
        return self.module, self.node

    @property
    def values(self) -> list[Data]:
        return [*self.args, *self.keywords.values()]

    @property
    def subject(self) -> Data:
        """The value whose rows the result has."""
        return next((value for value in (self.receiver, *self.values) if value and value.rows), NOTHING)

    def given(self, index: int | None, *keywords: str) -> Data | None:
        if index is not None and index < len(self.args):
            return self.args[index]
        return next((self.keywords[keyword] for keyword in keywords if keyword in self.keywords), None)

    def targets(self) -> list[str]:
        """The names to which the result is assigned."""
        statement = self.module.parent(self.node)
        if not isinstance(statement, ast.Assign):
            return []
        return [last_name(target) for target in getattr(statement.targets[0], "elts", statement.targets[:1])]


def result_of(call: Call, leaks: Leaks) -> Data:
    """Return the value of a library call, and tell `leaks` what the call does."""
    for handler in (_choosing, _learning, _splitting, _ranking, _grouping, _tables, _sources):
        result = handler(call, leaks)
        if result is not None:
            return result
    return _passed_on(call)


def _choosing(call: Call, leaks: Leaks) -> Data | None:
    """The best of several scores is looked up, or a score is taken."""
    scores = call.receiver if call.name == "index" else call.given(0) or call.receiver
    looks_up = call.name in ("argmax", "argmin", "index") or (call.name in ("max", "min") and "key" in call.keywords)
    if looks_up and scores and scores.layout == "scores" and scores.measures:
        leaks.chosen(call.site, scores.measures)
        return NOTHING
    if call.qualified.startswith("sklearn.metrics.") and call.name.endswith(("_score", "_error")):
        return Data(measures=measured(call.values), layout="score")
    return None


def _learning(call: Call, leaks: Leaks) -> Data | None:
    data = call.given(0, "X", "x", "generator") or NOTHING
    tool = call.receiver.instance if call.receiver else None
    if call.name in vocabulary.CROSS_VALIDATING:
        features = call.given(1, "X") or NOTHING
        leaks.trained(call.site, features.narrowed(call.site, "train"), None, None)
        leaks.labelled(call.site, (call.given(2, "y") or NOTHING).narrowed(call.site, "train"))
        return NOTHING
    if call.name == "factorize" or (call.name in vocabulary.SCALING_FUNCTIONS and _is_by_column(call)):
        lesson = Lesson(call.site, "encoder" if call.name == "factorize" else "scaler", call.subject.rows)
        leaks.learnt(lesson)
        return _taught(call.subject, lesson)
    if call.name in vocabulary.WRITING and call.subject.rows:
        leaks.stored(call.site, call.subject)
        return NOTHING
    if call.qualified == "sklearn.utils.resample" and call.keywords.get("replace", NOTHING).constant is not False:
        return _taught(data, Lesson(call.site, "resampler", data.rows))
    if call.receiver is None:
        if call.name.startswith(("train_model", "fit_")) or call.name in ("train", "fit"):
            leaks.trained(call.site, call.subject, None, None)
        return None
    if call.name in ("fit_resample", "fit_sample"):
        copies = tool is not None and tool.learner == "resampler"
        lesson = Lesson(call.site, "resampler", data.rows)
        return sequence([_taught(value, lesson) if copies else value.plain() for value in call.args])
    if tool and tool.learner and call.name in ("fit", "partial_fit", "fit_transform", "transform"):
        return _transformed(call, tool, tool.learner, data, leaks)
    if call.name in vocabulary.TRAINING:
        train(call, leaks)
        return Data(instance=tool)
    if call.name in vocabulary.EVALUATING:
        leaks.evaluated(call.site, data, tool)
        if call.name == "score":
            return Data(measures=measured(call.values), layout="score")
        guesses = data.narrowed(None, "some")  # predictions for the test rows are not their answers
        return Data(guesses.rows, measures=measured(call.values))
    return None


def train(call: Call, leaks: Leaks) -> None:
    """Tell `leaks` that a model is fitted."""
    features, model = call.given(0, "X", "x", "generator") or NOTHING, call.receiver or NOTHING
    answers = call.given(1, "y") or (features if "epochs" in call.keywords else None)
    leaks.trained(call.site, features, answers, model.instance)
    held_out = call.given(None, "validation_data", "eval_set")
    stops = model.stops_early or "early_stopping_rounds" in call.keywords or any(v.stops_early for v in call.values)
    if held_out and stops:
        listed = "eval_set" in call.keywords and held_out.items and held_out.items[-1].items
        leaks.validated(call.site, held_out.items[-1] if listed else held_out, model.instance)


def _transformed(call: Call, tool: Instance, learner: Learner, data: Data, leaks: Leaks) -> Data:
    if call.name != "transform":
        tool.lesson = Lesson(call.site, learner, data.rows) if data.rows and data.layout != "sample" else None
        if tool.lesson:
            leaks.learnt(tool.lesson)
        if tool.only_rescales:
            leaks.rescalings.add(call.site)
    if "transform" not in call.name:
        return Data(instance=tool)
    result = data.plain()._replace(layout=None)
    return _taught(result, tool.lesson) if tool.lesson else result


def _taught(data: Data, lesson: Lesson) -> Data:
    learnt = {lesson} if lesson.rows and data.layout != "sample" else set()
    return data.plain()._replace(lessons=data.lessons | learnt)


def _is_by_column(call: Call) -> bool:
    """Whether a statistic runs over the rows. Along any other axis, each row is only compared with itself."""
    if call.name in vocabulary.SCALING_FUNCTIONS and not call.qualified.startswith(("sklearn.", "scipy.", "pandas.")):
        return False
    given = argument(call.node, 0 if call.receiver else 1, "axis", "dim")
    axis = literal(given) if given and call.name not in ("quantile", "qcut") else 0
    return axis == 0 or (isinstance(axis, tuple) and 0 in axis)


def _splitting(call: Call, leaks: Leaks) -> Data | None:
    if call.name not in ("train_test_split", "random_split"):
        return None
    names = call.targets()
    if call.name == "random_split":
        sides = [vocabulary.side_named(name) or "some" for name in names] or ["train", "valid"]
        return sequence([call.subject.narrowed(call.site, side) for side in sides])
    claimed = vocabulary.side_named(names[1]) if names[1:] else None
    held: Side = "test" if claimed in (None, "test") else "valid"
    return sequence([part for v in call.args for part in (v.narrowed(call.site, "train"), v.narrowed(call.site, held))])


def _ranking(call: Call, leaks: Leaks) -> Data | None:
    """Columns are scored against the labels, or such a ranking is cut short."""
    subject, receiver = call.subject, call.receiver or NOTHING
    if call.name in ("get_support", "get_feature_names_out") and receiver.instance:
        return receiver.instance.ranking("selector")
    if call.name in ("head", "tail", "nlargest", "nsmallest") and receiver.choice:
        return receiver.plain().relearnt("ranking", "selector")
    if not subject.rows:
        return None
    if call.name in vocabulary.RANKING_FUNCTIONS:
        return Data(lessons=frozenset([Lesson(call.site, "ranking", subject.rows)]))
    if call.name in ("corr", "corrwith") and subject.layout != "sample":
        about = call.args[0].column if call.args else None
        return Data(lessons=frozenset([Lesson(call.site, "ranking", subject.rows, about=about or "")]))
    return None


def _grouping(call: Call, leaks: Leaks) -> Data | None:
    """`groupby(key)[column].mean()`, which is a target encoding if the column holds the labels."""
    receiver = call.receiver or NOTHING
    if not receiver.rows:
        return None
    if call.name == "groupby" or call.name in vocabulary.WINDOWS:
        is_whole = call.name == "groupby" and receiver.layout != "sample"
        return receiver.plain()._replace(layout="groups" if is_whole else "sample")
    asked = words(" ".join(v.text for v in call.values)) if call.name in ("agg", "transform") else [call.name]
    if receiver.layout != "groups" or {"mean", "median"}.isdisjoint(asked):
        return None
    return Data(lessons=frozenset([Lesson(call.site, "grouping", receiver.rows, about=receiver.column or "")]))


def _tables(call: Call, leaks: Leaks) -> Data | None:
    subject = call.subject
    if call.name in vocabulary.LAYOUT:
        return NOTHING
    if call.name in vocabulary.STATISTICS and subject.rows:
        score = None if call.name in ("min", "max") else measured([subject])
        if subject.layout in ("sample", "mask") or not _is_by_column(call) or call.name == "max":
            return subject.plain() if not _is_by_column(call) else Data(measures=score)
        return Data(lessons=frozenset([Lesson(call.site, "scaler", subject.rows)]), measures=score)
    if call.name in vocabulary.TEXT_OPERATIONS and not subject.rows:
        texts = [value.text for value in (call.receiver, *call.values) if value]
        return Data(text="/".join(texts) if call.name in ("join", "Path") else " ".join(texts))
    if call.name in vocabulary.COMBINING:
        whole = combined([call.receiver or NOTHING, *call.args]).plain()
        return whole._replace(items=(sequence(call.args),)) if call.name == "zip" else whole
    if call.name in vocabulary.FILLING and subject.rows:
        given = combined(call.values)
        if call.name in ("fillna", "nan_to_num", "replace"):
            given = given.relearnt("scaler", "filler").relearnt("grouping", "filler")
        return subject.plain()._replace(lessons=subject.lessons | given.lessons)
    if call.name == "pop" and subject.layout == "table" and (names := column_names(call.given(0) or NOTHING)):
        return subject.plain()._replace(layout="column", column=names[0])
    if call.name == "drop" and subject.rows:
        given = call.given(0, "columns", "labels") or NOTHING
        kept = frozenset(lesson for lesson in subject.lessons if lesson.column not in column_names(given))
        return subject.plain()._replace(lessons=kept | given.choice)
    if call.name in ("sample", "head", "tail", "take", "skip", "Subset", "query") and subject.rows:
        return subject.narrowed(None, "some")
    return None


def column_names(index: Data) -> list[str]:
    """The names in `"a"` or `["a", "b"]`; none if any of them is unknown."""
    names = [item.constant for item in index.items or (index,)]
    return [str(name) for name in names] if all(isinstance(name, str) for name in names) else []


def _sources(call: Call, leaks: Leaks) -> Data | None:
    """A call that takes no rows either makes an object or brings in new rows."""
    settings = {keyword: value.constant for keyword, value in call.keywords.items()}
    if call.name == "load_data" and ".datasets." in call.qualified:
        sets = [Rows(call.site, from_test_set=is_test) for is_test in (False, True)]
        leaks.files.update(sets)
        return sequence([sequence([Data(frozenset([rows]))] * 2) for rows in sets])
    is_data_set = ".datasets." in call.qualified or vocabulary.reads_data(call.name)
    is_factory = call.name in vocabulary.COMPOSITES or call.name == "early_stopping"
    if not is_data_set and (is_factory or (call.name[:1].isupper() and not vocabulary.makes_data(call.name))):
        return _tool(call, leaks)
    if call.subject.rows:
        return None
    path = next((value for value in call.values if value.text), NOTHING)
    if not is_data_set:
        score = measured([call.receiver or NOTHING, *call.values])
        lessons = combined([call.receiver or NOTHING, *call.args]).lessons
        if score or lessons or call.receiver:
            return Data(lessons=lessons, measures=score, instance=(call.receiver or NOTHING).instance)
        return Data(frozenset([Rows(call.site, path.text)]), instance=Instance())
    if call.name == "open" and set((call.given(1, "mode") or NOTHING).text) & set("wax"):
        return NOTHING
    certain = vocabulary.asks_for_test_set(settings)
    variable = call.targets()[0] if len(call.targets()) == 1 and call.name.startswith(("read_", "loadtxt")) else ""
    named = vocabulary.names_test_data(path.text) or (vocabulary.names_test_data(variable) and "train" not in path.text)
    rows = Rows(call.site, path.text, certain or named)
    leaks.files.add(rows)
    if named and not certain and not path.text.startswith("--"):
        leaks.guessed.add(rows)
    return Data(frozenset([rows]), layout="table" if call.qualified.startswith("pandas.") else None)


def _tool(call: Call, leaks: Leaks) -> Data:
    """A model, a transformer or a callback."""
    learner = vocabulary.learner_of(call.name, call.node)
    if call.name in vocabulary.COMPOSITES:
        parts = call.values
        for part in parts:
            parts += part.items
        tools = [part.instance for part in parts if part.instance]
        ends_in_model = "ipeline" in call.name and any(called(node).endswith(_MODELS) for node in ast.walk(call.node))
        learner = None if ends_in_model else vocabulary.gravest([tool.learner for tool in tools])
    watches_validation = "val" in call.keywords.get("monitor", Data(text="val")).text
    keeps_best = call.keywords.get("save_best_only", NOTHING).constant is True
    stops = call.name in ("EarlyStopping", "early_stopping") or keeps_best or "early_stopping_rounds" in call.keywords
    if call.name.endswith((*_MODELS, "Sequential", "Model", "Linear", "KMeans", "ElasticNet", "Perceptron")):
        leaks.scale_matters.add(not call.name.startswith(vocabulary.SCALE_FREE))
    instance = Instance(learner)
    instance.only_rescales = call.name in vocabulary.RESCALERS
    return Data(instance=instance, stops_early=stops and watches_validation)


def _passed_on(call: Call) -> Data:
    subject = call.subject
    if call.name in ("enumerate", "tqdm") and call.args:
        inner = call.args[0]
        return inner if call.name == "tqdm" else inner.plain()._replace(items=(sequence([NOTHING, element(inner)]),))
    result = subject.plain()._replace(measures=measured([call.receiver or NOTHING, *call.values]))
    if call.name in ("DataFrame", "get_dummies"):
        return result._replace(layout="table")
    if call.name in ("to_numpy", "array", "asarray", "as_matrix", "list"):
        return result._replace(layout=None)
    if len(call.targets()) > 1 and len({value.rows for value in call.args if value.rows}) > 1:
        return NOTHING  # which of the results has which rows is unknown
    return result


def element(value: Data) -> Data:
    """What one turn of a loop over the value gets."""
    if len(value.items) == 1 and not value.keys:
        return value.items[0]
    if value.items or value.layout == "table":  # several values, keys, or the names of columns
        return Data(instance=value.items[0].instance if value.items else None)
    return value.plain()._replace(layout="sample")
