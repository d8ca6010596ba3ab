"""Leakage by data flow: which kind, at which line, and the look-alikes that are sound."""

from textwrap import dedent

import pytest

from rules.checks.code.test_data_in_fit import RULE
from rules.examples import example_files, notebook
from rules.source.project import Project
from rules.static import run_static

START = """\
import numpy as np, pandas as pd, torch, keras
from imblearn.over_sampling import SMOTE
from sklearn.feature_selection import SelectKBest
from sklearn.model_selection import train_test_split as split, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import LabelEncoder, StandardScaler
from sklearn.svm import SVC
from torchvision import datasets
table = pd.read_csv("data.csv")
X, y = table.drop(columns="y"), table["y"]
"""
SPLIT = "X_train, X_test, y_train, y_test = split(X, y)\n"
FIT = "model = SVC().fit(X_train, y_train)\nprint(model.score(X_test, y_test))\n"
FILES = 'train, test = pd.read_csv("train.csv"), pd.read_csv("test.csv")\n'
EPOCHS = """
def score(net, loader):
    right = 0
    for images, labels in loader:
        right += (net(images).argmax(1) == labels).sum().item()
    return right / len(loader)
fit_set, held = torch.utils.data.random_split(datasets.MNIST("d"), [9, 1])
final = torch.utils.data.DataLoader(datasets.MNIST("d", train=False))
best = 0
for epoch in range(9):
    first, second = score(net, held), score(net, final)
    if {0} > best:{1}
        best = {0}
        torch.save(net, "best.pt")
"""
HERE = "  # here\n"

LEAKS = {
    "a scaler": ("X = StandardScaler().fit_transform(X)" + HERE + SPLIT + FIT, "전처리를 전체"),
    "a mean": ('X["a"] = X["a"].fillna(X["a"].mean())' + HERE + SPLIT + FIT, "전처리를 전체"),
    "in a helper": (
        "def centre(rows):\n    return rows - rows.mean(axis=0)" + HERE + "X = centre(X)\n" + SPLIT + FIT,
        "전처리를 전체",
    ),
    "a split by hand": (
        "X = StandardScaler().fit_transform(X)" + HERE + "X_train, X_test = X[:80], X[80:]\n" + FIT,
        "전처리를 전체",
    ),
    "cross-validation": ("X = SelectKBest().fit_transform(X, y)" + HERE + "cross_val_score(SVC(), X, y)", "특징을"),
    "a target encoding": (
        'means = table.groupby("shop")["y"].mean()' + HERE + 'X["m"] = X["shop"].map(means)\n' + SPLIT + FIT,
        "그룹별 평균",
    ),
    "a target encoding beside a filled column": (
        'X = X.fillna(X.mean())\nX["m"] = table.groupby("shop").y.transform("mean")' + HERE + SPLIT + FIT,
        "그룹별 평균",
    ),
    "the best scores": (
        "k = SelectKBest().fit(X, y)" + HERE + "X = X.iloc[:, np.argsort(k.scores_)[-3:]]\n" + SPLIT + FIT,
        "특징을",
    ),
    "a selector's mask": (
        "k = SelectKBest().fit(X, y)" + HERE + "X = X[X.columns[k.get_support()]]\n" + SPLIT + FIT,
        "특징을",
    ),
    "correlation with the labels": (
        'r = table.corr()["y"].abs()' + HERE + "cross_val_score(SVC(), X[r[r > 0.3].index], y)",
        "특징을",
    ),
    "a model's weights": (
        "m = SVC().fit(X, y)" + HERE + "top = pd.Series(m.coef_).nlargest(3).index\ncross_val_score(SVC(), X[top], y)",
        "특징을",
    ),
    "files for another program": (
        "X = (X - X.mean()) / 2" + HERE + 'X[:80].to_csv("train.csv")\nX[80:].to_csv("test.csv")',
        "전처리를 전체",
    ),
    "a second fit to validation rows": (
        "a, X_val = split(X)\ns = StandardScaler()\na = s.fit_transform(a)\nX_val = s.fit_transform(X_val)" + HERE,
        "따로 맞춘다",
    ),
    "a function for each column": (
        "def centre(column):\n    return column - column.mean()" + HERE + "X = X.apply(centre, axis=0)\n" + SPLIT + FIT,
        "전처리를 전체",
    ),
    "a helper that is defined anew": (
        "def f(a):\n    return a\ndef f(a):\n    return a - a.mean()" + HERE + "X = f(X)\n" + SPLIT + FIT,
        "전처리를 전체",
    ),
    "oversampling": ("X, y = SMOTE().fit_resample(X, y)" + HERE + SPLIT + FIT, "표본을 늘린다"),
    "a second fit": (
        SPLIT
        + "s = StandardScaler()\nX_train = s.fit_transform(X_train)\nX_test = s.fit_transform(X_test)"
        + HERE
        + FIT,
        "따로 맞춘다",
    ),
    "training on all rows": (SPLIT + "model = SVC().fit(X, y)" + HERE + "model.predict(X_test)", "모델을 학습"),
    "training on both files": (
        FILES + "both = pd.concat([train, test])\nSVC().fit(both, both.y)" + HERE,
        "모델을 학습",
    ),
    "gradients from the test set": (
        'for x, t in datasets.MNIST("d", train=False):\n    loss(net(x), t).backward()' + HERE + "    opt.step()",
        "모델을 학습",
    ),
    "a checkpoint": (EPOCHS.format("second", HERE.rstrip()), "고른다"),
    "a setting": (
        SPLIT
        + "best = 0\nfor c in range(9):\n    s = SVC(c).fit(X_train, y_train).score(X_test, y_test)\n"
        + "    if s > best:"
        + HERE
        + "        best, best_c = s, c",
        "고른다",
    ),
    "the best of a list of scores": (
        SPLIT
        + "scores = []\nfor c in range(9):\n    scores.append(SVC(c).fit(X_train, y_train).score(X_test, y_test))\n"
        + "best = np.argmax(scores)"
        + HERE,
        "고른다",
    ),
    "early stopping on a parsed file": (
        "def parse(path):\n    out = {}\n    for line in open(path):\n        out[line[0]] = 1\n    return out\n"
        "stop = keras.callbacks.EarlyStopping()\n"
        'keras.Sequential().fit(X, y, validation_data=parse("u1.test"), callbacks=[stop])' + HERE,
        "고른다",
    ),
}
SOUND = {
    "fitted after the split": SPLIT
    + "s = StandardScaler().fit(X_train)\nX_train, X_test = s.transform(X_train), s.transform(X_test)\n"
    + FIT,
    "a target encoding of the training rows": "X_train, X_test, y_train, y_test = split(table, y)\n"
    + 'X_train["m"] = X_train["shop"].map(X_train.groupby("shop")["y"].mean())\n'
    + FIT,
    "a mean of earlier labels": 'X["m"] = table.groupby("shop")["y"].shift(1).rolling(3).mean()\n' + SPLIT + FIT,
    "columns that are only put in order": "X = X.iloc[:, np.argsort(SelectKBest().fit(X, y).scores_)]\n" + SPLIT + FIT,
    "correlation with another column": 'X = X[table.corr()["a"].nlargest(3).index]\n' + SPLIT + FIT,
    "rows that a limit drops": 'X = X[X["a"] < X["a"].mean()]\n' + SPLIT + FIT,
    "a pipeline": "cross_val_score(make_pipeline(StandardScaler(), SVC()), X, y)",
    "an encoder": 'X["a"] = LabelEncoder().fit_transform(X["a"])\n' + SPLIT + FIT,
    "a mean along each row": 'X["m"] = X.mean(axis=1)\nX = np.array([row - row.mean() for row in X.values])\n'
    + SPLIT
    + FIT,
    "a scaled copy for a plot": "shown = StandardScaler().fit_transform(X)\n" + SPLIT + FIT,
    "a column that is left out": 'X["z"] = StandardScaler().fit_transform(X[["a"]])\nX = X[["a", "b"]]\n' + SPLIT + FIT,
    "a final fit after scoring": SPLIT + FIT + "model.fit(X, y)\nmodel.predict(pd.read_csv('new.csv'))",
    "validation inside the training rows": SPLIT
    + "X = StandardScaler().fit_transform(X_train)\ncross_val_score(SVC(), X, y_train)",
    "a subsample of the training file": FILES
    + "X = StandardScaler().fit_transform(train)\nX_train = X[:100]\nSVC().fit(X_train, y)",
    "both files cut apart again": FILES + "both = pd.concat([train, test])\nX = both[:9]\nSVC().fit(X, X.y)",
    "guesses as labels": FILES + "m = SVC().fit(train, y)\nSVC().fit(test, m.predict(test))",
    "a checkpoint by validation": EPOCHS.format("first", ""),
    "the likeliest class": SPLIT + FIT + "print(np.argmax(model.predict_proba(X_test)))",
    "a test curve without stopping": FILES + "keras.Sequential().fit(train, y, validation_data=test)",
    "one loader for both": "def load(mode):\n    if mode == 'test':\n        return pd.read_csv('test.csv')\n"
    "    return pd.read_csv('train.csv')\nrows = load('train')\nload('test')\nSVC().fit(rows, rows.y)",
    "gradients for an attack": 'for x, t in datasets.MNIST("d", train=False):\n    loss(net(x), t).backward()',
}


def findings(example, **settings):
    return run_static(Project(example_files(example), **settings), [RULE])


@pytest.mark.parametrize(("source", "kind"), LEAKS.values(), ids=LEAKS)
def test_a_leak_is_named_at_its_line(source, kind):
    (found,) = findings(START + source)
    assert kind in found.title
    assert (START + source).split("\n")[found.line - 1].endswith("# here")


@pytest.mark.parametrize("source", SOUND.values(), ids=SOUND)
def test_sound_code_is_left_alone(source):
    assert findings(START + source) == []


FOREST = "from sklearn.ensemble import RandomForestClassifier as Forest\n" + FIT.replace("SVC", "Forest")
SCALED = "X = StandardScaler().fit_transform(X)\n" + SPLIT


@pytest.mark.parametrize(
    ("source", "severity", "effect"),
    [
        (SCALED + FIT, "minor", "점수가 달라진다"),
        (SCALED + FOREST, "note", "사실상 그대로"),
        (SCALED + FOREST + FIT, "minor", "점수가 달라진다"),
        ("X = X.fillna(X.median())\n" + SPLIT + FIT, "note", "빈 칸"),
        ("y = (y > y.median()).astype(int)\n" + SPLIT + FIT, "note", "기준값"),
        (LEAKS["a target encoding"][0].replace(FIT, FOREST), "major", "부풀려진다"),
    ],
)
def test_a_leak_weighs_what_it_does_to_the_score(source, severity, effect):
    (found,) = findings(START + source)
    assert (found.severity, effect in found.detail) == (severity, True)


@pytest.mark.parametrize(("way", "basis"), [("'all'", "read"), ("input()", "suspected")])
def test_a_leak_in_a_way_that_nobody_may_choose_is_only_suspected(way, basis):
    source = f"way = {way}\nif way == 'all':\n    X = StandardScaler().fit_transform(X)\n"
    assert [found.basis for found in findings(START + source + SPLIT + FIT)] == [basis]


@pytest.mark.parametrize("gap", ["", "\n"])
def test_the_note_on_a_call_of_several_lines_covers_them_all(gap):
    (found,) = findings(START + SCALED.replace("transform(X)", f"transform({gap}X)") + FIT)
    assert ("이 줄에서 시작하는" in found.note) == bool(gap)


def test_a_lone_file_named_test_is_just_the_data():
    assert findings("import pandas as pd\nrows = pd.read_csv('test.csv')\nmodel.fit(rows, rows.y)") == []


def test_the_path_runs_across_cells():
    cells = [(code, None) for code in (START, "X = StandardScaler().fit_transform(X)", SPLIT, FIT)]
    (found,) = findings(notebook(*cells))
    assert [found.cell, *(place.cell for place in found.related)] == [2, 1, 3, 4]


def test_a_staged_helper_is_judged_with_the_script_that_imports_it():
    helper = """
        from sklearn.preprocessing import StandardScaler
        def prepare(rows):
            return StandardScaler().fit_transform(rows)
        """
    files = {"helper.py": dedent(helper), "main.py": START + "import helper\nX = helper.prepare(X)\n" + SPLIT + FIT}
    (found,) = findings(files, focus=["helper.py"])
    assert (found.path, {place.path for place in found.related}) == ("helper.py", {"main.py"})
