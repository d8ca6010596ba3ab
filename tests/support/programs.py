"""Correct solutions that need only the standard library, for tests to plant faults in."""

APRIORI = """\
import sys
from itertools import combinations


def frequent_itemsets(transactions, min_support):
    counts = {}
    candidates = {frozenset([item]) for transaction in transactions for item in transaction}
    size = 1
    while candidates:
        level = set()
        for candidate in candidates:
            count = sum(1 for transaction in transactions if candidate <= transaction)
            if count * 100 >= min_support * len(transactions):
                counts[candidate] = count
                level.add(candidate)
        size += 1
        joined = {a | b for a in level for b in level if len(a | b) == size}
        candidates = {c for c in joined if all(frozenset(s) in level for s in combinations(c, size - 1))}
    return counts


def show(itemset):
    return "{" + ",".join(str(item) for item in sorted(itemset)) + "}"


def main():
    min_support = float(sys.argv[1])
    with open(sys.argv[2]) as source:
        transactions = [frozenset(int(item) for item in line.split()) for line in source if line.strip()]
    counts = frequent_itemsets(transactions, min_support)
    with open(sys.argv[3], "w") as out:
        for itemset in sorted(counts, key=sorted):
            for size in range(1, len(itemset)):
                for left in map(frozenset, combinations(sorted(itemset), size)):
                    support = 100 * counts[itemset] / len(transactions)
                    confidence = 100 * counts[itemset] / counts[left]
                    out.write("%s\\t%s\\t%.2f\\t%.2f\\n" % (show(left), show(itemset - left), support, confidence))


main()
"""

TREE = """\
import math
import sys
from collections import Counter


def entropy(rows):
    counts = Counter(row[-1] for row in rows)
    return -sum(n / len(rows) * math.log2(n / len(rows)) for n in sorted(counts.values()))


def split(rows, attribute):
    parts = {}
    for row in rows:
        parts.setdefault(row[attribute], []).append(row)
    return parts


def information_gain(rows, attribute):
    parts = sorted(split(rows, attribute).items())
    return entropy(rows) - sum(len(part) / len(rows) * entropy(part) for _, part in parts)


def grow(rows, attributes):
    counts = Counter(row[-1] for row in rows)
    majority = max(sorted(counts), key=counts.get)
    if len(counts) == 1 or not attributes:
        return majority, None, {}
    best = max(attributes, key=lambda attribute: information_gain(rows, attribute))
    rest = [attribute for attribute in attributes if attribute != best]
    return majority, best, {value: grow(part, rest) for value, part in split(rows, best).items()}


def classify(tree, row):
    majority, attribute, children = tree
    if attribute is None or row[attribute] not in children:
        return majority
    return classify(children[row[attribute]], row)


def read(path):
    with open(path) as source:
        return [line.split() for line in source if line.strip()]


def main():
    header, *train = read(sys.argv[1])
    test = read(sys.argv[2])[1:]
    tree = grow(train, list(range(len(header) - 1)))
    with open(sys.argv[3], "w") as out:
        out.write("\\t".join(header) + "\\n")
        for row in test:
            out.write("\\t".join(row + [classify(tree, row)]) + "\\n")


main()
"""

DBSCAN = """\
import os
import sys


def dbscan(points, eps, min_pts):
    grid = {}
    for name, (x, y) in points.items():
        grid.setdefault((x // eps, y // eps), []).append(name)

    def neighbors(name):
        x, y = points[name]
        near = [o for dx in (-1, 0, 1) for dy in (-1, 0, 1) for o in grid.get((x // eps + dx, y // eps + dy), [])]
        return [o for o in near if (points[o][0] - x) ** 2 + (points[o][1] - y) ** 2 <= eps**2]

    clusters, placed = [], set()
    for name in points:
        if name in placed or len(neighbors(name)) < min_pts:
            continue
        cluster = [name]
        placed.add(name)
        for member in cluster:
            found = neighbors(member)
            if len(found) >= min_pts:
                cluster.extend(other for other in found if other not in placed)
                placed.update(found)
        clusters.append(cluster)
    return clusters


def main():
    path, n, eps, min_pts = sys.argv[1], int(sys.argv[2]), float(sys.argv[3]), int(sys.argv[4])
    with open(path) as source:
        points = {name: (float(x), float(y)) for name, x, y in (line.split() for line in source if line.strip())}
    clusters = sorted(dbscan(points, eps, min_pts), key=len, reverse=True)
    for number, cluster in enumerate(clusters[:n]):
        with open("%s_cluster_%d.txt" % (os.path.splitext(path)[0], number), "w") as out:
            out.write("".join(name + "\\n" for name in cluster))


main()
"""

RECOMMENDER = """\
import sys


def read(path):
    with open(path) as source:
        return [(user, item, float(rating)) for user, item, rating, *_ in map(str.split, source)]


def biases(residuals):
    groups = {}
    for key, residual in residuals:
        groups.setdefault(key, []).append(residual)
    return {key: sum(values) / (len(values) + 3) for key, values in groups.items()}


def main():
    train, test = read(sys.argv[1]), read(sys.argv[2])
    mean = sum(rating for _, _, rating in train) / len(train)
    item_bias = biases((item, rating - mean) for _, item, rating in train)
    user_bias = biases((user, rating - mean - item_bias[item]) for user, item, rating in train)
    with open(sys.argv[1] + "_prediction.txt", "w") as out:
        for user, item, _ in test:
            prediction = mean + user_bias.get(user, 0) + item_bias.get(item, 0)
            out.write("%s\\t%s\\t%.4f\\n" % (user, item, min(5, max(1, prediction))))


main()
"""


def planted(source, old, new):
    """The source with one passage changed."""
    assert source.count(old) == 1, f"{old!r} occurs {source.count(old)} times"
    return source.replace(old, new)
