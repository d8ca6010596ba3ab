"""Source code as a flat list of statements, without the names, layout and comments that its author chose."""

import re
from dataclasses import dataclass, field
from functools import cache

import tree_sitter
import tree_sitter_cpp
import tree_sitter_java
import tree_sitter_python

from rules.similarity.sources import Language, SourceFile

NAME, STRING, CALL, PARAMETERS = b"<name>", b"<string>", b"<call>", b"<parameters>"
_GRAMMARS = {"python": tree_sitter_python, "java": tree_sitter_java, "c++": tree_sitter_cpp}
_MAGIC_LINE = re.compile(r"^[ \t]*(?:%%?[a-zA-Z]|![a-zA-Z./]).*", re.M)

# The first pattern that matches a kind of node gives its role; the three grammars name their nodes much alike.
# A node without a role stands for its children, or for its own text if it has none.
_ROLES = {
    "import": r"(future_)?import(_from)?_statement|(import|package|using)_declaration|preproc_include",
    "comment": r"(line_|block_)?comment",
    "string": r"string|(raw_)?string_literal|char(acter)?_literal",
    "number": r"integer|float|number_literal|\w+_(integer|point)_literal",
    "name": r"(\w+_)?(?<!qualified_)(?<!scoped_)(?<!scoped_type_)identifier",
    "call": r"argument_list",
    "parameters": r"parameters|formal_parameters|parameter_list",
    "layout": r"line_continuation|modifiers|access_specifier",
    "statement": r"(?!compound_|parameter_|optional_parameter_)\w*(statement|definition|declaration)"
    r"|(elif|else|except|finally|catch)_clause|(class|struct)_specifier|switch_label|for_range_loop|preproc_(function_)?def",
}
_PUNCTUATION = {"(", ")", "{", "}", ",", ";", ":", "\n"}
_ACCESS = (b".", b"->", b"::")
_DEFINING = frozenset((b"class", b"struct", b"interface", b"enum"))


@dataclass(slots=True)
class Statement:
    """A simple statement, or the head of a compound one. `parent` is the statement that it is nested in."""

    first_line: int
    last_line: int
    parent: "Statement | None"
    words: list[bytes]
    names: dict[int, bytes]  # the author's own, by position in `words`
    strings: list[bytes]


@dataclass
class Parsed:
    """A file's statements, and the texts in it that its author chose freely."""

    statements: list[Statement] = field(default_factory=list)
    comments: list[bytes] = field(default_factory=list)
    numbers: list[bytes] = field(default_factory=list)
    imported: set[bytes] = field(default_factory=set)


def parse(source: SourceFile) -> Parsed:
    """Parse a file. Code with syntax errors is read as far as it goes."""
    text = _MAGIC_LINE.sub("", source.text) if source.cells else source.text
    parsed = _walk(text.encode(), source.language)
    statements = []
    for statement in parsed.statements:
        if statement.words == [STRING] and source.language == "python":
            parsed.comments += statement.strings
        elif statement.words and statement.words != [b"pass"]:
            statements.append(statement)
    parsed.statements = statements
    _restore_library_calls(parsed)
    return parsed


@cache
def _grammar(language: Language) -> tuple[tree_sitter.Parser, dict[int, str]]:
    grammar = tree_sitter.Language(_GRAMMARS[language].language())
    roles = {}
    for kind in range(grammar.node_kind_count):
        name = grammar.node_kind_for_id(kind) or ""
        if grammar.node_kind_is_named(kind):
            role = next((role for role, pattern in _ROLES.items() if re.fullmatch(pattern, name)), None)
        else:
            role = "layout" if name in _PUNCTUATION else None
        if role:
            roles[kind] = role
    return tree_sitter.Parser(grammar), roles


def syntax_tree(code: bytes, language: Language) -> tree_sitter.Tree:
    """Parse code as it is. The tree has a node for each error, so any bytes will do."""
    return _grammar(language)[0].parse(code)


def _walk(code: bytes, language: Language) -> Parsed:
    """Visit the tree in source order. This loop is most of the pass's time, and a stack keeps deep nesting safe."""
    parser, roles = _grammar(language)
    tree = parser.parse(code)
    parsed = Parsed([Statement(1, 1, None, [], {}, [])])
    pending = [(iter(tree.root_node.children), parsed.statements[0])]
    while pending:
        nodes, statement = pending[-1]
        for node in nodes:
            role = roles.get(node.kind_id)
            if role is None:
                if children := node.children:
                    pending.append((iter(children), statement))
                    break
                statement.words.append(code[node.start_byte : node.end_byte])
            elif role == "name":
                statement.names[len(statement.words)] = code[node.start_byte : node.end_byte]
                statement.words.append(NAME)
            elif role != "layout" and (inner := _visit(node, role, statement, parsed, code)):
                pending.append((iter(node.children), inner))
                break
        else:
            pending.pop()
    return parsed


def _visit(node: tree_sitter.Node, role: str, statement: Statement, parsed: Parsed, code: bytes) -> Statement | None:
    """Note one node. If its children are to be visited, return the statement that they belong to."""
    if role == "statement":
        line = node.start_point[0] + 1
        parsed.statements.append(Statement(line, node.end_point[0] + 1, statement, [], {}, []))
        if statement.last_line >= line:
            statement.last_line = max(statement.first_line, line - 1)
        return parsed.statements[-1]
    if role in ("call", "parameters"):
        statement.words.append(CALL if role == "call" else PARAMETERS)
        return statement
    text = code[node.start_byte : node.end_byte]
    if role == "string":
        statement.words.append(STRING)
        statement.strings.append(text.lstrip(b"rbfuRBFU").strip(b"\"'"))
    elif role == "number":
        statement.words.append(text)
        parsed.numbers.append(text)
    elif role == "comment":
        parsed.comments.append(text)
    else:
        parsed.imported.update(re.findall(rb"\w+", text))
    return None


def _restore_library_calls(parsed: Parsed) -> None:
    """Put back the names of called functions that the file does not define, since nobody can rename those."""
    defined = set()
    for statement in parsed.statements:
        words = statement.words
        if PARAMETERS in words or not _DEFINING.isdisjoint(words):
            for at, name in statement.names.items():
                if words[at + 1 : at + 2] == [PARAMETERS] or words[at - 1] in _DEFINING:
                    defined.add(name)
    for statement in parsed.statements:
        words = statement.words
        for at in [before for before, word in enumerate(words, -1) if word is CALL and before in statement.names]:
            name = statement.names[at]
            # `Set seen(10);` declares a variable, and `from helpers import load` may name the author's other file.
            may_be_own = name in parsed.imported or _declares(words, at)
            if name not in defined and (words[at - 1] in _ACCESS or not may_be_own):
                words[at] = statement.names.pop(at)


def _declares(words: list[bytes], at: int) -> bool:
    return at > 0 and words[at - 1] in (NAME, b">") and b"=" not in words[:at] and words[0] == NAME
