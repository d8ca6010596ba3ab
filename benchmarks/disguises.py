"""Seeded disguises of a program: new names, another order, another layout, other comments and dead code."""

import ast
import random
import string

import tree_sitter
import tree_sitter_cpp
import tree_sitter_java

_DEAD_PYTHON = (
    "{a} = {n}",
    "{a} = [{b} * {n} for {b} in range({n})]",
    "if False:\n    print('{a}', {n})",
    "{a} = {{}}",
)
_DEAD_FUNCTION = "def {a}({b}):\n    {c} = 0\n    while {b} > {n}:\n        {b} //= 2\n        {c} += 1\n    return {c}"
_DEAD_BRACED = ("int {a} = {n};", "if ({n} < 0) {{ int {a} = 1; }}", "for (int {a} = 0; {a} < 0; {a}++) {{ }}")
_DECLARING = ("method_declaration", "class_declaration", "variable_declarator", "formal_parameter", "class_specifier")


def disguise(text: str, language: str, rng: random.Random, dead: float) -> str:
    """Return the program in disguise. `dead` is the chance of a dead statement before each live one.

    Python that this interpreter cannot parse raises `SyntaxError`.
    """
    if language == "python":
        return _python(text, rng, dead)
    grammar = tree_sitter_java if language == "java" else tree_sitter_cpp
    root = tree_sitter.Parser(tree_sitter.Language(grammar.language())).parse(text.encode()).root_node
    return _braced(root, {name: _word(rng) for name in sorted(_declared(root) - {"main"})}, rng, dead)


def _word(rng: random.Random) -> str:
    return "".join(rng.choices(string.ascii_lowercase, k=7))


def _filled(template: str, rng: random.Random) -> str:
    return template.format(a=_word(rng), b=_word(rng), c=_word(rng), n=rng.randrange(2, 99))


def _python(text: str, rng: random.Random, dead: float) -> str:
    tree = ast.parse(text)
    nodes = list(ast.walk(tree))
    _rename(nodes, rng)
    for node in nodes:
        if isinstance(body := getattr(node, "body", None), list):
            node.body = _rearranged(body, rng, dead)
    tree.body[:0] = [ast.parse(_filled(_DEAD_FUNCTION, rng)).body[0] for _ in range(2)]
    lines = ast.unparse(tree).split("\n")
    return "\n".join(f"{line}  # {_word(rng)}" if rng.random() < 0.2 else line for line in lines) + "\n"


def _rename(nodes: list[ast.AST], rng: random.Random) -> None:
    fields = {ast.Name: "id", ast.Attribute: "attr", ast.arg: "arg", ast.FunctionDef: "name", ast.ClassDef: "name"}
    named = [(node, fields[type(node)]) for node in nodes if type(node) in fields]
    bound = {getattr(node, key) for node, key in named if not isinstance(getattr(node, "ctx", None), ast.Load)}
    new = {name: _word(rng) for name in sorted(bound) if not name.startswith("__")}
    for node, key in named:
        setattr(node, key, new.get(getattr(node, key), getattr(node, key)))


def _rearranged(body: list[ast.stmt], rng: random.Random, dead: float) -> list[ast.stmt]:
    """Drop docstrings, shuffle definitions, swap independent assignments and add dead statements."""
    body = [node for node in body if not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))]
    functions = [node for node in body if isinstance(node, ast.FunctionDef)]
    rng.shuffle(functions)
    body = [functions.pop() if isinstance(node, ast.FunctionDef) else node for node in body]
    for at in range(len(body) - 1):
        if _independent(body[at], body[at + 1]) and rng.random() < 0.5:
            body[at], body[at + 1] = body[at + 1], body[at]
    result = []
    for node in body:
        if rng.random() < dead:
            result += ast.parse(_filled(rng.choice(_DEAD_PYTHON), rng)).body
        result.append(node)
    return result or [ast.Pass()]


def _independent(first: ast.stmt, second: ast.stmt) -> bool:
    names = [{node.id for node in ast.walk(each) if isinstance(node, ast.Name)} for each in (first, second)]
    return isinstance(first, ast.Assign) and isinstance(second, ast.Assign) and names[0].isdisjoint(names[1])


def _declared(node: tree_sitter.Node) -> set[str]:
    name = node.child_by_field_name("name" if node.type in _DECLARING else "declarator")
    found = {name.text.decode()} if name and not name.child_count else set()
    return found.union(*map(_declared, node.children))


def _braced(node: tree_sitter.Node, new: dict[str, str], rng: random.Random, dead: float) -> str:
    """Write Java or C++ out again, one statement a line."""
    text = node.text.decode()
    if "comment" in node.type:
        return f"/* {_word(rng)} */"
    if node.type.startswith("preproc"):
        return f"\n{text}\n"
    if not node.child_count or node.type.endswith("literal"):
        return f"{text}\n" if text in (";", "{", "}") else new.get(text, text)
    kinds = ("function_definition", "method_declaration")
    functions = [child for child in node.children if child.type in kinds]
    rng.shuffle(functions)
    parts = []
    for child in node.children:
        if node.type in ("block", "compound_statement") and child.is_named and rng.random() < dead:
            parts.append(_filled(rng.choice(_DEAD_BRACED), rng) + "\n")
        parts.append(_braced(functions.pop() if child.type in kinds else child, new, rng, dead))
    return " ".join(parts)
