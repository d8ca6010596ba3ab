"""The words of a piece of tree-sitter's tree. Its grammars for Python, C++ and Java name their nodes much alike."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

from tree_sitter import Node

Role = Literal["syntax", "name", "member", "literal"]

COMMENTS = frozenset(("comment", "line_comment", "block_comment", "line_continuation"))
_LITERAL = re.compile(
    r"integer|float|number_literal|\w+_(integer|point)_literal|char(acter)?_literal"
    r"|(raw_)?string_content|(multiline_)?string_fragment|raw_string_delimiter|format_specifier|preproc_arg"
)
_DEFINER = re.compile(r".*(definition|declaration|declarator|specifier|parameter|_def|enumerator|constant|resource)")
_ALSO_DEFINERS = ("named_expression", "enhanced_for_statement", "instanceof_expression")
_ASSIGNERS = ("assignment", "for_statement", "for_in_clause")
_PATTERN = re.compile(
    r"(lambda_|inferred_)?parameters|(typed|type)_parameter(_declaration)?|preproc_params|pattern_list"
    r"|(tuple|list|\w+_splat)_pattern|as_pattern_target|(reference|structured_binding)_declarator"
)
_PYTHON_IMPORTS = ("import_statement", "import_from_statement")


class Word(NamedTuple):
    """One token. A `member` is a name that follows a dot or an arrow."""

    text: str
    role: Role
    gap: str  # the layout and comments between this word and the one before
    binds: bool = False  # whether the name is defined or assigned here

    @property
    def key(self) -> str:
        """What it is compared by. A variable `count` has nothing to do with the method `.count`."""
        return f".{self.text}" if self.role == "member" else self.text

    @property
    def is_name(self) -> bool:
        return self.role in ("name", "member")


class Leaf(NamedTuple):
    """A word and the bytes that it covers."""

    word: Word
    start: int
    end: int


def leaves(node: Node, field: str | None, parent: Node, code: bytes, binds: bool = False) -> Iterator[Leaf]:
    """Yield the words of a node, which is the child `field` of `parent`. Comments have none."""
    kind = node.type
    if kind in COMMENTS:
        return
    binds = binds or _is_defined_at(field, parent.type)
    is_literal = bool(_LITERAL.fullmatch(kind)) and node.is_named
    if node.child_count and not is_literal:
        for index, child in enumerate(node.children):
            inner = node.field_name_for_child(index)
            is_last_part = (kind, inner) in (("attribute", "attribute"), ("qualified_identifier", "name"))
            is_imported = kind in _PYTHON_IMPORTS or (binds and kind in ("dotted_name", "aliased_import"))
            yield from leaves(child, inner, node, code, is_imported or (binds and is_last_part))
        return
    text = code[node.start_byte : node.end_byte].decode()
    if is_literal or text.strip():
        role = "literal" if is_literal else _role(kind, field, parent, node)
        yield Leaf(Word(text, role, "", binds and role in ("name", "member")), node.start_byte, node.end_byte)


def _role(kind: str, field: str | None, parent: Node, node: Node) -> Role:
    if not kind.endswith("identifier") or (field, parent.type) == ("name", "keyword_argument"):
        return "syntax"
    follows_dot = node.prev_sibling is not None and node.prev_sibling.type == "."
    return "member" if kind == "field_identifier" or follows_dot else "name"


def _is_defined_at(field: str | None, parent: str) -> bool:
    if field == "name":
        return parent in _ALSO_DEFINERS or bool(_DEFINER.fullmatch(parent))
    if field == "left":
        return parent in _ASSIGNERS
    return field in ("declarator", "alias", "parameters", "label") or (not field and bool(_PATTERN.fullmatch(parent)))


def with_gaps(found: Sequence[Leaf], code: bytes) -> tuple[Word, ...]:
    pairs = zip(found, [*(leaf.start for leaf in found[:1]), *(leaf.end for leaf in found)], strict=False)
    return tuple(leaf.word._replace(gap=code[end : leaf.start].decode()) for leaf, end in pairs)


def spelt(words: Sequence[Word]) -> str:
    return "".join(word.gap + word.text for word in words).lstrip(" ")


def differences(old: Sequence[Word], new: Sequence[Word]) -> list[tuple[slice, slice]]:
    """Return the runs of words in which two statements differ."""
    matcher = SequenceMatcher(None, [word.key for word in old], [word.key for word in new], autojunk=False)
    return [(slice(a, b), slice(c, d)) for tag, a, b, c, d in matcher.get_opcodes() if tag != "equal"]


def rewritten(old: Sequence[Word], new: Sequence[Word], runs: Sequence[tuple[slice, slice]]) -> tuple[Word, ...]:
    """Return `old` with some of its `differences` from `new`. The rest keeps its layout."""
    words = list(old)
    for ours, theirs in reversed(runs):
        taken, given = words[ours], new[theirs]
        if len(taken) == len(given) == 1 and taken[0].text[:1].isalnum() == given[0].text[:1].isalnum():
            words[ours] = [given[0]._replace(gap=taken[0].gap)]
            continue
        if ours.stop < len(words) and theirs.stop < len(new) and "\n" not in words[ours.stop].gap:
            words[ours.stop] = words[ours.stop]._replace(gap=new[theirs.stop].gap)
        words[ours] = given
    return tuple(words)
