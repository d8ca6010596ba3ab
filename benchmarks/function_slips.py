"""An assignment of ten NumPy and pandas functions, with planted slips and right rewrites."""

SOLUTION = {
    "standardize": """\
def standardize(X):
    mean = X.mean(axis=0)
    spread = X.std(axis=0)
    return (X - mean) / spread""",
    "softmax": """\
def softmax(Z):
    shifted = Z - Z.max(axis=1, keepdims=True)
    weights = np.exp(shifted)
    return weights / weights.sum(axis=1, keepdims=True)""",
    "distances": """\
def distances(A, B):
    gaps = A[:, None, :] - B[None, :, :]
    squares = (gaps**2).sum(axis=2)
    return np.sqrt(squares)""",
    "cap_outliers": """\
def cap_outliers(x, width):
    capped = x.copy()
    centre = x.sum() / len(x)
    high = centre + width / 2
    low = centre - width / 2
    capped[capped > high] = high
    capped[capped < low] = low
    return capped""",
    "recall_table": """\
def recall_table(truth, guess, classes):
    counts = np.zeros((classes, classes))
    for row, column in zip(truth, guess):
        counts[row, column] += 1
    totals = counts.sum(axis=1, keepdims=True)
    return counts / np.maximum(totals, 1)""",
    "ridge_step": """\
def ridge_step(X, y, w, rate):
    count = X.shape[0]
    errors = standardize(X) @ w - y
    slope = standardize(X).T @ errors / count
    w = w - rate * (slope + w / count)
    return w""",
    "running_means": """\
def running_means(X):
    total = np.zeros(X.shape[1])
    means = []
    for count, row in enumerate(X, 1):
        total = total + row
        means.append(total / count)
    return np.array(means)""",
    "with_share": """\
def with_share(sales):
    table = sales.copy()
    totals = table.groupby("shop")["amount"].transform("sum")
    table["share"] = table["amount"] / totals
    table["rank"] = table["amount"].rank(ascending=False)
    return table""",
    "fill_gaps": """\
def fill_gaps(scores):
    filled = scores.copy()
    means = filled.mean(axis=0)
    filled = filled.fillna(means)
    filled["total"] = filled.sum(axis=1)
    filled["average"] = filled["total"] / scores.shape[1]
    return filled.sort_values("total").reset_index(drop=True)""",
    "growth": """\
def growth(before, after):
    change = after - before
    rate = change / before
    table = pd.DataFrame({"change": change, "rate": rate})
    table["start"] = before
    return table.sort_index()""",
}
DATA = """\
X = np.array([[1.5, 20.0, 3.0], [4.0, 11.5, 7.25], [2.5, 14.0, 1.0], [8.0, 17.5, 5.5]])
B = np.array([[0.5, 12.0, 2.0], [3.0, 9.5, 6.0]])
sales = pd.DataFrame({"shop": list("abaab"), "amount": [30, 12, 45, 25, 28]}, index=[7, 3, 9, 1, 4])
scores = pd.DataFrame({"quiz": [7.0, None, 4.5, 9.0], "exam": [61.0, 48.5, None, 35.0]}, index=list("wxyz"))
old, new = pd.Series({"pear": 40, "fig": 25, "plum": 64}), pd.Series({"plum": 80, "pear": 30, "fig": 35})"""
# As the staff would try their own functions: one call each, and what they would say of its arguments.
CALLS = {
    "standardize": ("standardize(X)", "X.std(axis=0).min() > 0"),
    "softmax": ("softmax(X)", "True"),
    "distances": ("distances(X, B)", "A.shape[1] == B.shape[1]"),
    "cap_outliers": ("cap_outliers(np.array([4.5, -3.0, 12.0, 6.5, 1.0]), 5)", "width > 0"),
    "recall_table": ("recall_table([0, 2, 1, 2, 0, 2], [0, 1, 1, 2, 2, 2], 3)", "max(truth + guess) < classes"),
    "ridge_step": ("ridge_step(X, np.array([1.0, -2.0, 0.5, 3.0]), np.array([0.3, -0.6, 0.2]), 0.1)", "rate > 0"),
    "running_means": ("running_means(X)", "True"),
    "with_share": ("with_share(sales)", "(sales.amount > 0).all()"),
    "fill_gaps": ("fill_gaps(scores)", "scores.notna().any().all()"),
    "growth": ("growth(old, new)", "(before > 0).all()"),
}
# By function: the kind of slip, the solution's text, and what stands in its place.
SLIPS = {
    "standardize": [
        ("axis", "X.mean(axis=0)", "X.mean(axis=1)"),
        ("axis", "X.mean(axis=0)", "X.mean()"),
        ("axis", "X.std(axis=0)", "X.std()"),
        ("axis", "X.std(axis=0)", "X.std(axis=1)"),
        ("axis", "X.std(axis=0)", "X.std(axis=1, keepdims=True)"),
        ("broadcasting", "X.mean(axis=0)", "X.mean(axis=0)[:, None]"),
        ("broadcasting", "(X - mean) / spread", "(X.T - mean) / spread"),
        ("integer division", "(X - mean) / spread", "(X - mean) // spread"),
        ("integer division", "X.mean(axis=0)", "X.sum(axis=0) // len(X)"),
        ("aliasing", "    return (X - mean) / spread", "    X -= mean\n    return X / spread"),
    ],
    "softmax": [
        ("axis", "Z.max(axis=1, keepdims=True)", "Z.max(axis=0, keepdims=True)"),
        ("axis", "weights.sum(axis=1, keepdims=True)", "weights.sum(axis=0, keepdims=True)"),
        ("axis", "weights.sum(axis=1, keepdims=True)", "weights.sum()"),
        ("axis", "weights.sum(axis=1, keepdims=True)", "weights.sum(keepdims=True)"),
        ("broadcasting", "Z.max(axis=1, keepdims=True)", "Z.max(axis=1)"),
        ("broadcasting", "weights.sum(axis=1, keepdims=True)", "weights.sum(axis=1)"),
        ("broadcasting", "weights.sum(axis=1, keepdims=True)", "weights.sum(axis=1, keepdims=False)"),
        ("integer division", "weights / weights", "weights // weights"),
        ("aliasing", "    shifted = Z - Z.max(", "    shifted = Z\n    shifted -= Z.max("),
        ("aliasing", "np.exp(shifted)", "np.exp(shifted, out=Z)"),
    ],
    "distances": [
        ("axis", "sum(axis=2)", "sum(axis=1)"),
        ("axis", "sum(axis=2)", "sum(axis=0)"),
        ("axis", "sum(axis=2)", "sum()"),
        ("broadcasting", "sum(axis=2)", "sum(axis=2, keepdims=True)"),
        ("broadcasting", "A[:, None, :] - B[None, :, :]", "A - B"),
        ("broadcasting", "A[:, None, :] - B[None, :, :]", "A[None, :, :] - B[:, None, :]"),
        ("broadcasting", "A[:, None, :]", "A[:, :, None]"),
        ("broadcasting", "B[None, :, :]", "B[:, None, :]"),
        ("broadcasting", "np.sqrt(squares)", "np.sqrt(squares).T"),
        ("integer division", "np.sqrt(squares)", "squares ** (1 // 2)"),
    ],
    "cap_outliers": [
        ("lost copy", "x.copy()", "x"),
        ("lost copy", "x.copy()", "x[:]"),
        ("lost copy", "x.copy()", "np.asarray(x)"),
        ("lost copy", "x.copy()", "x.view()"),
        ("lost copy", "x.copy()", "x.ravel()"),
        ("integer division", "x.sum() / len(x)", "x.sum() // len(x)"),
        ("integer division", "centre + width / 2", "centre + width // 2"),
        ("integer division", "centre - width / 2", "centre - width // 2"),
        ("integer division", "x.copy()", "x.astype(int)"),
        ("aliasing", "capped[capped < low] = low", "x[capped < low] = low"),
    ],
    "recall_table": [
        ("axis", "sum(axis=1, keepdims=True)", "sum(axis=0, keepdims=True)"),
        ("axis", "counts.sum(axis=1, keepdims=True)", "counts.sum()"),
        ("axis", "counts[row, column]", "counts[column, row]"),
        ("broadcasting", "sum(axis=1, keepdims=True)", "sum(axis=1)"),
        ("broadcasting", "counts[row, column]", "counts[row]"),
        ("broadcasting", "np.maximum(totals, 1)", "np.maximum(totals.T, 1)"),
        ("broadcasting", "np.maximum(totals, 1)", "np.max(totals, 1)"),
        ("integer division", "counts / np", "counts // np"),
        ("aliasing", "counts[row, column] += 1", "counts[[row]][0, column] += 1"),
        ("integer division", "np.zeros((classes, classes))", "np.zeros((classes, classes), dtype=bool)"),
    ],
    "ridge_step": [
        ("axis", "X.shape[0]", "X.shape[1]"),
        ("axis", "X.shape[0]", "X.size"),
        ("axis", "standardize(X).T @ errors", "standardize(X) @ errors"),
        ("broadcasting", "@ w - y", "@ w - y[:, None]"),
        ("broadcasting", "@ w - y", "@ w - y.reshape(-1, 1)"),
        ("broadcasting", "standardize(X) @ w", "standardize(X) * w"),
        ("broadcasting", ".T @ errors", ".T * errors"),
        ("integer division", "errors / count", "errors // count"),
        ("integer division", "w / count", "w // count"),
        ("aliasing", "w = w - rate", "w -= rate"),
    ],
    "running_means": [
        ("axis", "X.shape[1]", "X.shape[0]"),
        ("axis", "enumerate(X, 1)", "enumerate(X.T, 1)"),
        ("axis", "np.array(means)", "np.stack(means, axis=1)"),
        ("axis", "np.array(means)", "np.concatenate(means)"),
        ("broadcasting", "np.zeros(X.shape[1])", "np.zeros((X.shape[1], 1))"),
        ("broadcasting", "np.zeros(X.shape[1])", "np.zeros(X.shape)"),
        ("broadcasting", "total + row", "total + row.sum()"),
        ("integer division", "total / count", "total // count"),
        ("aliasing", "total = total + row", "total = np.add(total, row, out=row)"),
        ("aliasing", "total / count", "np.divide(total, count, out=total)"),
    ],
    "with_share": [
        ("lost copy", "sales.copy()", "sales"),
        ("aliasing", 'table["share"] =', 'sales["share"] ='),
        ("index", '.transform("sum")', ".sum()"),
        ("index", '.transform("sum")', '.agg("sum")'),
        ("index", '.transform("sum")', '.transform("sum").reset_index(drop=True)'),
        ("index", "sales.copy()", "sales.reset_index(drop=True)"),
        ("index", 'table["amount"] / totals', 'pd.Series(table["amount"].values) / totals'),
        (
            "index",
            'table["amount"].rank(ascending=False)',
            'table["amount"].sort_values().rank(ascending=False).values',
        ),
        ("index", "/ totals", "/ totals.sort_index().values"),
        ("integer division", '"] / totals', '"] // totals'),
    ],
    "fill_gaps": [
        ("axis", "mean(axis=0)", "mean(axis=1)"),
        ("axis", "sum(axis=1)", "sum(axis=0)"),
        ("axis", "filled.sum(axis=1)", "filled.sum()"),
        ("axis", "scores.shape[1]", "scores.shape[0]"),
        ("aliasing", "scores.shape[1]", "filled.shape[1]"),
        ("lost copy", "filled = filled.fillna(means)", "filled.fillna(means)"),
        ("index", ".reset_index(drop=True)", ""),
        ("index", "reset_index(drop=True)", "reset_index()"),
        ("index", "filled.sum(axis=1)", "filled.sum(axis=1).reset_index(drop=True)"),
        ("integer division", '"] / scores', '"] // scores'),
    ],
    "growth": [
        ("index", "after - before", "after.values - before"),
        ("index", "after - before", "after - before.values"),
        ("index", "after - before", "after.reset_index(drop=True) - before"),
        ("index", "change / before", "change / before.values"),
        ("index", "change / before", "change.to_numpy() / before"),
        ("index", '["start"] = before', '["start"] = before.values'),
        ("index", '["start"] = before', '["start"] = list(before)'),
        ("axis", "sort_index()", "sort_index(axis=1, ascending=False)"),
        ("integer division", "change / before", "change // before"),
        ("aliasing", "    change = after - before", "    change = after\n    change -= before"),
    ],
}
# The bodies of other right answers.
REWRITES = {
    "standardize": [
        "return np.column_stack([(c - c.mean()) / c.std() for c in X.T])",
        "centred = X - X.sum(0) / len(X)\nreturn centred / np.sqrt((centred**2).mean(0))",
        "return (X - X.mean(0)) / (X.std(0) + 1e-12)",
    ],
    "softmax": [
        "e = np.exp(Z)\nreturn e / e.sum(1)[:, None]",
        "return np.exp(Z - np.logaddexp.reduce(Z, axis=1, keepdims=True))",
        "return [[np.exp(v) / np.exp(row).sum() for v in row] for row in Z]",
    ],
    "distances": [
        "return np.array([[np.linalg.norm(a - b) for b in B] for a in A])",
        "return np.sqrt(np.maximum((A**2).sum(1)[:, None] + (B**2).sum(1) - 2 * A @ B.T, 0))",
        "return np.linalg.norm(A[:, None] - B, axis=-1)",
    ],
    "cap_outliers": [
        "return np.clip(x, x.mean() - width / 2, x.mean() + width / 2)",
        "m = np.mean(x)\nreturn np.where(abs(x - m) > width / 2, m + np.sign(x - m) * width / 2, x)",
        "m = sum(x) / len(x)\nreturn np.array([min(max(v, m - width * 0.5), m + width * 0.5) for v in x])",
    ],
    "recall_table": [
        "t = np.zeros((classes, classes), int)\nnp.add.at(t, (truth, guess), 1)\nreturn t / t.sum(1).clip(1)[:, None]",
        "t = np.eye(classes)[truth].T @ np.eye(classes)[guess]\nreturn np.nan_to_num(t / t.sum(1, keepdims=True))",
        "pairs = list(zip(truth, guess))\nk = range(classes)\n"
        "return np.array([[pairs.count((a, b)) / max(truth.count(a), 1) for b in k] for a in k], dtype=np.float32)",
    ],
    "ridge_step": [
        "S = standardize(X)\nreturn w - rate * (S.T.dot(S.dot(w) - y) + w) / len(y)",
        "S = (X - X.mean(0)) / X.std(0)\nnew = w.copy()\n"
        "new -= rate * (((S @ w - y) * S.T).mean(1) + w / len(X))\nreturn new",
        "S = standardize(X)\n"
        "return w * (1 - rate / len(X)) - rate * sum((s @ w - t) * s for s, t in zip(S, y)) / len(X)",
    ],
    "running_means": [
        "return X.cumsum(0) / np.arange(1, len(X) + 1)[:, None]",
        "return np.vstack([X[: n + 1].mean(axis=0) for n in range(len(X))])",
        "return pd.DataFrame(X).expanding().mean().to_numpy()",
    ],
    "with_share": [
        'totals = sales.shop.map(sales.groupby("shop").amount.sum())\n'
        "return sales.assign(share=sales.amount / totals, rank=(-sales.amount).rank())",
        't = sales.copy()\nt["share"] = [a / t.amount[t.shop == s].sum() for s, a in zip(t.shop, t.amount)]\n'
        't["rank"] = len(t) + 1 - t.amount.rank()\nreturn t',
        't = sales.astype({"shop": "category", "amount": float})\n'
        't["share"] = t.groupby("shop").amount.transform(lambda a: a / a.sum())\n'
        't["rank"] = t.amount.rank(ascending=False).values\nreturn t',
    ],
    "fill_gaps": [
        "f = scores.apply(lambda c: c.fillna(c.mean()))\n"
        'return f.assign(total=f.sum(axis=1), average=f.mean(axis=1)).sort_values("total", ignore_index=True)',
        "f = scores.where(scores.notna(), scores.mean(), axis=1)\ntotal = f.to_numpy().sum(1)\n"
        'f["total"], f["average"] = total, total / 2\nreturn f.iloc[np.argsort(total)].reset_index(drop=True)',
        'f = scores.fillna(scores.mean())\nf["total"] = f.quiz + f.exam\nf["average"] = f.total / 2\n'
        'return f.sort_values("total", ascending=False)[::-1].reset_index(drop=True)',
    ],
    "growth": [
        'return pd.DataFrame({"change": after - before, "rate": after / before - 1, "start": before}).sort_index()',
        "b = before.sort_index()\nc = after.reindex(b.index) - b\n"
        'return pd.concat({"change": c, "rate": c / b, "start": b}, axis=1)',
        "rows = {k: (after[k] - v, (after[k] - v) / v, v) for k, v in sorted(before.items())}\n"
        'return pd.DataFrame.from_dict(rows, orient="index", columns=["change", "rate", "start"])',
    ],
}
