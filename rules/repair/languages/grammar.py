"""The little that tells C, C++ and Java apart, for edits that are written once for all three."""

import importlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import tree_sitter


@dataclass(frozen=True, eq=False)
class Grammar:
    """Edits know a node by its *role*, which is its type in tree-sitter's grammar unless `roles` has another name.

    `fields` likewise gives the grammar's names for a node's parts.
    """

    module: str
    roles: Mapping[str, str]
    fields: Mapping[str, str]
    is_java: bool = False

    @property
    def wide(self) -> str:
        """The integer type of 64 bits."""
        return "long" if self.is_java else "long long"

    @cached_property
    def parser(self) -> tree_sitter.Parser:
        return tree_sitter.Parser(tree_sitter.Language(importlib.import_module(self.module).language()))


_SHARED = {
    "if_statement": "if",
    "for_statement": "for",
    "while_statement": "while",
    "do_statement": "do",
    "return_statement": "return",
    "break_statement": "break",
    "continue_statement": "continue",
    "throw_statement": "throw",
    "expression_statement": "simple",
    "binary_expression": "binary",
    "unary_expression": "unary",
    "update_expression": "step",
    "assignment_expression": "assignment",
    "parenthesized_expression": "parentheses",
    "cast_expression": "cast",
    "argument_list": "arguments",
    "string_literal": "string",
    "lambda_expression": "lambda",
    "true": "boolean",
    "false": "boolean",
}
_NATIVE = _SHARED | {
    "function_definition": "function",
    "compound_statement": "block",
    "field_declaration": "member",
    "parameter_declaration": "parameter",
    "for_range_loop": "each",
    "switch_statement": "switch",
    "case_statement": "case",
    "condition_clause": "parentheses",
    "call_expression": "call",
    "field_expression": "field",
    "subscript_expression": "index",
    "conditional_expression": "ternary",
    "number_literal": "number",
    "char_literal": "character",
    "character": "letter",  # what stands between a literal's quotes
}
_JAVA = _SHARED | {
    "method_declaration": "function",
    "constructor_declaration": "function",
    "constructor_body": "block",
    "local_variable_declaration": "declaration",
    "field_declaration": "member",
    "formal_parameter": "parameter",
    "enhanced_for_statement": "each",
    "switch_expression": "switch",
    "switch_block_statement_group": "case",
    "method_invocation": "call",
    "field_access": "field",
    "array_access": "index",
    "ternary_expression": "ternary",
    "decimal_integer_literal": "number",
    "decimal_floating_point_literal": "number",
    "character_literal": "character",
    "line_comment": "comment",
    "block_comment": "comment",
}
GRAMMARS = {
    "c": Grammar("tree_sitter_c", _NATIVE, {"array": "argument"}),
    "c++": Grammar("tree_sitter_cpp", _NATIVE, {"array": "argument"}),
    "java": Grammar("tree_sitter_java", _JAVA, {"initializer": "init"}, is_java=True),
}
