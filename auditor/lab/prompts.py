"""Prompts, such as the text in `input("n: ")`. They are for a person at a keyboard, and are no part of a result.

They are silenced in the sandbox's copy of the source, since in the output nothing tells a prompt from an answer. Only
what is printed just before standard input is read can be one. Every line keeps its number, and whatever a prompt
computes is still computed, so no crash is hidden.

Under a driver, the debugging output of a function is silenced in the same way.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from typing import TYPE_CHECKING

from auditor.runtimes.languages import language_of
from reference_impls.common.task import Files

if TYPE_CHECKING:
    from tree_sitter import Node

    from rules.similarity.sources import Language


class Prompts(IntEnum):
    """Kinds of prompt, the surest first. Silencing one kind silences those before it too."""

    NONE = 0
    OF_INPUT = 1  # the argument of Python's `input`
    OPEN_LINES = 2  # text that leaves its line open for the reply, such as `printf("side %d: ", i)`
    WHOLE_LINES = 3  # a line of fixed text, such as `puts("Enter two numbers")`
    IN_FUNCTIONS = 4  # whatever a function prints that also returns a value
    IN_PROCEDURES = 5  # whatever any other function prints, but for `main`


@dataclass(frozen=True)
class Prompt:
    """A prompt on a line from 1, and the bytes that take the place of `start` to `end` to silence it."""

    kind: Prompts
    line: int
    start: int
    end: int
    silent: bytes


_READS: dict["Language", bytes] = {
    "python": rb"(?<![\w.])(raw_)?input\s*\(|\bstdin\b",
    "c++": rb"\b(scanf(_s)?|gets(_s)?|getchar)\s*\(|\b(cin|stdin)\b",
    "java": rb"\.\s*(hasNext\w*|next\w*|readLine|read)\s*\(",
}
# How a statement that prints begins, and what takes the same arguments and prints nothing.
_PRINTERS: dict["Language", dict[bytes, bytes]] = {
    "python": {rb"(print|(sys\.)?stdout\.write)(?=\s*\()": b"(lambda *a, **k: None)"},
    "c++": {
        rb"(std::)?(printf(_s)?|puts)\s*\(": b"snprintf(0, 0, ",
        rb"(std::)?cout(?=\s*<<)": b"std::ostream((std::streambuf *) 0)",
    },
    "java": {rb"System\.out\.print(ln|f)?(?=\s*\()": b"java.util.Arrays.asList"},
}
_ENDS_LINE = re.compile(rb"^(std::)?puts|^System\.out\.println|^print(?!f)(?!.*\bend\s*=)|\bendl\b|\\n|%n", re.S)
_ASKS = re.compile(rb"""[:?>=)]\s*["']+$""")
_QUOTED = re.compile(rb""""(?:\\.|[^"\\{\n])*"|'(?:\\.|[^'\\{\n])*[']""")  # but no f-string with a value in it
_TEXTS = ("string", "string_literal")
_VALUES = ("identifier", "interpolation", "integer", "float", "number_literal", "decimal_integer_literal")
_PLUMBING = (b"print", b"printf", b"printf_s", b"println", b"puts", b"cout", b"endl", b"flush", b"end")
_PLUMBING_OWNERS = (b"sys", b"stdout", b"write", b"System", b"out")
_BLOCKS = ("module", "block", "compound_statement", "constructor_body", "case_statement")
_QUIET = ("comment", "line_comment", "block_comment", "declaration", "local_variable_declaration")


def silenced(code: Files, most: Prompts) -> Files:
    """Return the code without its prompts of these kinds."""
    if not most:
        return code
    changed = {}
    for path, data in code.items():
        for prompt in sorted(prompts_in(path, data), key=lambda prompt: -prompt.start):
            if prompt.kind <= most:
                data = data[: prompt.start] + prompt.silent + data[prompt.end :]
        changed[path] = data
    return changed


def prompts_in(path: str, data: bytes) -> tuple[Prompt, ...]:
    """Return a source file's prompts. No two of them overlap."""
    language = language_of(path)
    if language is None:
        return ()
    return _prompts(data, "python" if language == "python" else "java" if language == "java" else "c++")


@lru_cache(maxsize=64)
def _prompts(data: bytes, language: "Language") -> tuple[Prompt, ...]:
    from rules.similarity.statements import syntax_tree

    reads = re.search(_READS[language], data) and (language != "java" or b"System.in" in data)
    found: list[Prompt] = []
    for node in _nodes(syntax_tree(data, language).root_node):
        if node.type in ("function_definition", "method_declaration"):
            found += _in_function(node, language)
        elif reads and node.type == "call" and _text(node.children[0]) in (b"input", b"raw_input"):
            found += _of_input(node.children[1])
        elif reads and node.type in _BLOCKS:
            found += _before_reading(node, language)
    surest = {prompt.start: prompt for prompt in sorted(found, key=lambda prompt: -prompt.kind)}
    return tuple(surest[start] for start in sorted(surest))


def _in_function(function: "Node", language: "Language") -> Iterator[Prompt]:
    if re.match(rb"[^(]*\bmain\s*\(", _text(function)):
        return
    returns = any(node.type == "return_statement" and node.named_children for node in _nodes(function))
    kind = Prompts.IN_FUNCTIONS if returns else Prompts.IN_PROCEDURES
    for node in _nodes(function):
        is_to_screen = node.type in ("expression_statement", "call") and not re.search(rb"\bfile\s*=", _text(node))
        if is_to_screen and (prompt := _printer(node, kind, language)):
            yield prompt


def _of_input(arguments: "Node") -> Iterator[Prompt]:
    given = [child for child in arguments.named_children if child.type != "comment"]
    if len(given) != 1 or given[0].type in ("keyword_argument", "list_splat") or b"input(" in _text(given[0]):
        return
    [text] = given
    is_fixed = text.type in _TEXTS and not _has_values(text) and b"\n" not in _text(text)
    silent = b'""' if is_fixed else b'(%s,) and ""' % _text(text)
    yield Prompt(Prompts.OF_INPUT, text.start_point.row + 1, text.start_byte, text.end_byte, silent)


def _before_reading(block: "Node", language: "Language") -> Iterator[Prompt]:
    """Yield the prompts that lead up to a statement that reads, with only declarations and assignments between."""
    is_before_read = False
    for statement in reversed(block.named_children):
        text = _QUOTED.sub(b"", _text(statement))
        if statement.type.endswith(("comment", "_definition")):
            continue
        if re.search(_READS[language], text):
            is_before_read = True
        elif is_before_read and (prompt := _printer(statement, _kind_of(statement), language)):
            yield prompt
        elif not (statement.type in _QUIET or re.match(rb"[\w, ]+=[^=]|[\w.:]*flush\s*\(", text)):
            is_before_read = False


def _kind_of(statement: "Node") -> Prompts:
    """Return the kind of prompt that a statement's text would make."""
    strings = [_text(node) for node in _nodes(statement) if node.type in _TEXTS]
    asks = any(map(_ASKS.search, strings))
    if asks and not _ENDS_LINE.search(_text(statement)):
        return Prompts.OPEN_LINES
    # A single word such as YES is an answer.
    has_words = any(re.search(rb"[\w\x80-\xff] +[\w\x80-\xff]", string) for string in strings)
    return Prompts.WHOLE_LINES if (asks or has_words) and not _has_values(statement) else Prompts.NONE


def _printer(statement: "Node", kind: Prompts, language: "Language") -> Prompt | None:
    """Return a statement as a prompt of this kind, if it prints."""
    for beginning, silent in _PRINTERS[language].items():
        if kind and (printer := re.match(beginning, _text(statement))):
            start = statement.start_byte
            return Prompt(kind, statement.start_point.row + 1, start, start + printer.end(), silent)
    return None


def _has_values(node: "Node") -> bool:
    """Tell whether a statement prints anything but fixed text."""
    names = (*_PLUMBING, *_PLUMBING_OWNERS)
    return any(inner.type in _VALUES and _text(inner) not in names for inner in _nodes(node))


def _nodes(root: "Node") -> Iterator["Node"]:
    pending = [root]
    while pending:
        yield (node := pending.pop())
        pending += node.named_children


def _text(node: "Node") -> bytes:
    return node.text or b""
