"""Python 2 respelt as Python 3 on the same lines, so that one parser and one set of rules serve both."""

import re

_STRING = r"""'''(?:\\.|[^\\])*?'''|\"\"\"(?:\\.|[^\\])*?\"\"\"|'(?:\\.|[^\\'\n])*'|"(?:\\.|[^\\"\n])*\""""
_TOKEN = re.compile(rf"(?:[uUbB]?[rR]?)(?:{_STRING})|#[^\n]*|\\\n|[ \t\f]+|\.?\d[\w.]*|\w+|<>|>>|[=!<>]=|.", re.DOTALL)
_COMPOUND = frozenset(("if", "elif", "else", "for", "while", "try", "except", "finally", "with", "def", "class"))
_DEPTH = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}


def modernise(text: str) -> str:
    """Source that `ast.parse` takes if `text` is Python 2. It is for analysis only and is never run."""
    text = re.sub(r"(?m)^[ \t]+", lambda indent: indent[0].expandtabs(8), text)
    tokens = [_respell(token) for token in _TOKEN.findall(text)]
    for count, at in enumerate([at for at, token in enumerate(tokens) if token == "`"]):
        tokens[at] = ")" if count % 2 else "repr("
    for statement in _statements(tokens):
        _flatten_parameters(tokens, statement)
        _rewrite(tokens, statement)
    return "".join(tokens)


def longest_statement(text: str) -> int:
    """The most tokens in one statement, in any dialect. Each character of an f-string may be a token."""
    tokens = _TOKEN.findall(text)
    sizes = (
        sum(len(tokens[at]) if tokens[at - 1].lower() in ("f", "fr", "rf") else 1 for at, _ in statement)
        for statement in _statements(tokens)
    )
    return max(sizes, default=0)


def _respell(token: str) -> str:
    if token[0].isdigit():
        return re.sub(r"^0(?=\d+$)", "0o", token.rstrip("lL"))
    if token[-1] in "'\"" and token[0] != "#":  # a plain string has no Unicode escapes, so "C:\\Users" is fine
        return re.sub(r"\\(?=[uUN])", "/", re.sub(r"^[uU](?=[rR])", "", token))
    return {"<>": "!=", "async": "async_", "await": "await_"}.get(token, token)


def _statements(tokens: list[str]) -> list[list[tuple[int, int]]]:
    """Each simple statement or block header, as the index and bracket depth of its significant tokens."""
    statements: list[list[tuple[int, int]]] = [[]]
    depth = 0
    for at, token in enumerate(tokens):
        current = statements[-1]
        header = token == ":" and current and tokens[current[0][0]] in _COMPOUND
        if depth == 0 and (header or token in ("\n", ";")):
            statements.append([])
        elif token.strip() and token[0] not in "#\\":
            if token in _DEPTH or token == "repr(":
                depth += _DEPTH[token[-1]]
            current.append((at, depth))
    return [statement for statement in statements if statement]


def _rewrite(tokens: list[str], statement: list[tuple[int, int]]) -> None:
    (first, _), *rest = statement
    commas = [at for at, depth in rest if depth == 0 and tokens[at] == ","]
    if not rest:
        if tokens[first] == "print":
            tokens[first] = "print()"
    elif tokens[first] == "except" and commas:
        tokens[commas[0]] = " as "
        if tokens[rest[-1][0]] == ")":  # `except E, (a, b):` becomes `except E and (a := 0, b := 0):`
            tokens[commas[0]] = " and "
            for at in (at for at, _ in rest if at > commas[0] and tokens[at].isidentifier()):
                tokens[at] += " := 0"
    elif tokens[first] == "raise" and commas:
        tokens[commas[0]] = "(*("  # the value may be a tuple of arguments, and a traceback may follow it
        tokens[rest[-1][0]] += "))"
    elif tokens[first] in ("print", "exec") and tokens[rest[0][0]] not in ("=", "."):
        if tokens[rest[0][0]] == "(" and all(depth for _, depth in rest[:-1]):
            return
        if tokens[rest[0][0]] == ">>":
            tokens[rest[0][0]] = "  "
        tokens[first] += "("
        tokens[first + 1] = tokens[first + 1].removeprefix(" ")
        tokens[rest[-1][0]] += ")"


def _flatten_parameters(tokens: list[str], statement: list[tuple[int, int]]) -> None:
    """`lambda (a, b): ...` and `def f((a, b))` lose the inner brackets, and so still bind the same names."""
    for start, (at, _) in enumerate(statement):
        if tokens[at] not in ("lambda", "def"):
            continue
        signature = statement[start + 3 : -1] if tokens[at] == "def" else statement[start + 1 :]
        for inner, _ in signature:
            if tokens[inner] in (":", "="):
                break
            if tokens[inner] in ("(", ")"):
                tokens[inner] = " "
