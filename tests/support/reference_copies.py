"""Each reference as one working file, with other names and no comments or parameter types."""

import ast
from importlib.resources import files

MAINS = {
    "apriori": """
rows = [set(map(int, line.split())) for line in open(sys.argv[2]) if line.strip()]
with open(sys.argv[3], "w") as out:
    for a, b, s, c in mine(rows, Fraction(sys.argv[1])).rules():
        out.write("{%s}\\t{%s}\\t%.2f\\t%.2f\\n" % (",".join(map(str, a)), ",".join(map(str, b)), s / 100, c / 100))
""",
    "decision_tree": """
tables = [[tuple(line.split()) for line in open(name) if line.strip()] for name in sys.argv[1:3]]
with open(sys.argv[3], "w") as out:
    print(*tables[0][0], sep="\\t", file=out)
    for row, answer in zip(tables[1][1:], classify(tables[0][1:], tables[1][1:])):
        print(*row, answer, sep="\\t", file=out)
""",
    "dbscan": """
table = np.loadtxt(sys.argv[1], ndmin=2)
for n, members in enumerate(largest(dbscan(table[:, 1:], float(sys.argv[3]), int(sys.argv[4])), int(sys.argv[2]))):
    np.savetxt(sys.argv[1][:-4] + "_cluster_%d.txt" % n, table[members, 0], fmt="%d")
""",
    "recommender": """
tables = [np.loadtxt(name, ndmin=2) for name in sys.argv[1:3]]
base, asked = (Ratings(t[:, 0].astype(int), t[:, 1].astype(int), t[:, 2]) for t in tables)
with open(sys.argv[1] + "_prediction.txt", "w") as out:
    for line in zip(asked.users, asked.items, predict(base, asked, Settings())):
        print(*line, sep="\\t", file=out)
""",
}


def renamed_copy(task):
    source = (files("reference_impls") / task / "algorithm.py").read_text(encoding="utf-8")
    source = source.replace("from reference_impls.common.errors import InputError", "InputError = ValueError")
    tree = ast.parse("import sys\n" + source + MAINS[task])
    del tree.body[1]  # the docstring
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    tree.body = [node for node in tree.body if not isinstance(node, ast.FunctionDef) or node.name in used]
    own = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    own |= {node.arg for node in ast.walk(tree) if isinstance(node, ast.arg)}
    own |= {node.name for node in tree.body if isinstance(node, ast.FunctionDef | ast.ClassDef)}
    members = [member for node in tree.body if isinstance(node, ast.ClassDef) for member in node.body]
    own -= {member.target.id for member in members if isinstance(member, ast.AnnAssign)}
    names = {name: f"v{number}" for number, name in enumerate(sorted(own))}
    for node in ast.walk(tree):
        if isinstance(node, ast.Name):
            node.id = names.get(node.id, node.id)
        elif isinstance(node, ast.arg):
            node.arg, node.annotation = names.get(node.arg, node.arg), None
        elif isinstance(node, ast.FunctionDef | ast.ClassDef):
            node.name = node.name if node in members else names.get(node.name, node.name)
            node.returns, node.body = None, node.body[bool(ast.get_docstring(node)) :]
    return ast.unparse(tree) + "\n"
