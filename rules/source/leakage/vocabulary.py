"""What the names of files, variables and library calls say about data."""

import ast

from rules.source.leakage.data import Learner, Side
from rules.source.syntax import argument, literal, word_set, words

# These tell only the size, the layout or the categories of a table, or make something new of that size.
LAYOUT = word_set(
    """len shape size columns index dtype dtypes ndim range arange nunique unique set keys classes zeros ones empty full
    zeros_like ones_like rand randn normal uniform isinstance type print"""
)
STATISTICS = word_set("mean median mode std var min max quantile nanmean nanmedian nanstd average")
COMBINING = word_set(
    """concat concatenate vstack hstack stack column_stack row_stack cat append merge join ConcatDataset TensorDataset
    zip chain"""
)
# A statistic that is passed to one of these ends up in the data.
FILLING = word_set("fillna replace where map apply transform nan_to_num subtract sub divide div assign")
SCALING_FUNCTIONS = word_set(
    "scale minmax_scale robust_scale maxabs_scale quantile_transform power_transform zscore qcut"
)
WINDOWS = word_set("rolling expanding ewm shift")  # a statistic after one of these sees only the rows before each row
RANKING_FUNCTIONS = word_set("mutual_info_classif mutual_info_regression f_classif f_regression r_regression chi2")
RANKINGS = word_set("scores_ pvalues_ ranking_ feature_importances_ coef_")
WRITING = word_set("to_csv to_parquet to_pickle save savetxt")
# Trees ignore a shift and a stretch of a column, and a linear model's weights take them up. The rest only wrap models.
SCALE_FREE = (
    *("DecisionTree", "ExtraTree", "RandomForest", "GradientBoosting", "HistGradientBoosting", "AdaBoost", "Bagging"),
    *("XGB", "LGBM", "CatBoost", "LinearRegression", "LogisticRegression", "Ridge", "Lasso", "ElasticNet"),
    *("Voting", "Stacking", "GridSearchCV", "RandomizedSearchCV"),
)
RESCALERS = word_set("StandardScaler MinMaxScaler MaxAbsScaler RobustScaler")
TRAINING = word_set("fit partial_fit fit_generator train_on_batch")
EVALUATING = word_set("predict predict_proba predict_classes decision_function score evaluate evaluate_generator")
CROSS_VALIDATING = word_set("cross_val_score cross_validate cross_val_predict")
COMPOSITES = word_set("Pipeline make_pipeline ColumnTransformer make_column_transformer FeatureUnion DataFrameMapper")
TEXT_OPERATIONS = word_set("join format str Path abspath expanduser normpath strip")

# By how their class names end, the gravest first.
_LEARNERS: dict[Learner, str] = {
    "selector": """SelectKBest SelectPercentile SelectFromModel SelectFpr SelectFdr SelectFwe RFE RFECV TargetEncoder
        FeatureSelector LinearDiscriminantAnalysis""",
    "resampler": "SMOTE SMOTENC SMOTEN SMOTEENN SMOTETomek ADASYN RandomOverSampler",
    "scaler": """Scaler CountVectorizer TfidfVectorizer TfidfTransformer QuantileTransformer PowerTransformer
        KBinsDiscretizer""",
    "projection": "PCA TruncatedSVD FastICA NMF VarianceThreshold",
    "filler": "Imputer",
    "encoder": "LabelEncoder OrdinalEncoder OneHotEncoder LabelBinarizer DictVectorizer",
}
_READING = ("read", "load", "dataset", "folder", "directory", "fromtxt", "glob", "listdir", "fetch_")
_NOT_READING = ("loader", "model", "weights", "state", "pretrained", "checkpoint", "thread")
_NOT_DATA = word_set("model models ckpt checkpoint checkpoints weights log logs result results output out pth config")
_SIDES: dict[Side, frozenset[str]] = {
    "train": word_set("train training tr trn xtrain ytrain trainset trainx"),
    "valid": word_set("val valid validation dev va xval holdout cv"),
    "test": word_set("test testing te tst xtest ytest testset testx"),
}


def learner_of(name: str, call: ast.Call) -> Learner | None:
    """What an object of this class learns from the data that it is fitted to, if it is a transformer."""
    if literal(argument(call, None, "strategy")) == "constant" or argument(call, None, "vocabulary"):
        return "encoder"
    return next((learner for learner, ends in _LEARNERS.items() if name.endswith(tuple(ends.split()))), None)


def gravest(learners: list[Learner | None]) -> Learner | None:
    return next((learner for learner in _LEARNERS if learner in learners), None)


def reads_data(name: str) -> bool:
    name = name.lower()
    return name == "open" or (any(word in name for word in _READING) and not any(w in name for w in _NOT_READING))


def makes_data(name: str) -> bool:
    """Whether a class holds rows, unlike a model or a tool."""
    return name.endswith(("Frame", "Series", "Dataset", "Loader", "Tensor", "Variable", "Subset", "Matrix", "Folder"))


def side_named(name: str) -> Side | None:
    """The side of a split that a name claims, unless it claims several."""
    sides = [side for side, spellings in _SIDES.items() if not spellings.isdisjoint(words(name))]
    return sides[0] if len(sides) == 1 else None


def names_test_data(path: str) -> bool:
    """Whether the last part of a path that is not a pattern names a test set."""
    parts = [part for part in path.replace("\\", "/").split("/") if "*" not in part and words(part)]
    own = words(parts[-1]) if parts else []
    says_test = any(word.startswith("test") for word in own) and not any("train" in word for word in own)
    return says_test and _NOT_DATA.isdisjoint(own)


def asks_for_test_set(settings: dict[str, object]) -> bool:
    """`train=False` and `split="test"` ask a library for a data set's own test set."""
    named = (settings.get(keyword) for keyword in ("split", "subset", "mode", "phase"))
    return settings.get("train") is False or "test" in named
