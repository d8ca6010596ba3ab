"""The variables of a C, C++ or Java file and the types of its expressions, as far as declarations tell.

Types only keep hopeless edits from being built. Where one is guessed wrongly, the compiler refuses the edit.
"""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cache

from tree_sitter import Node

from rules.memo import remembered
from rules.repair.languages.syntax import COMPARISONS, Syntax

NUMERIC = ("int", "float", "char")
_SORTS = {
    "int": r"(?:unsigned|signed|long|short|int| )+|size_t|u?int\d+_t|ll|byte|Integer|Long",
    "float": r"(?:long )?double|float|Double|Float",
    "char": r"(?:unsigned )?char|Character",
    "bool": r"_?[bB]ool|[bB]oolean",
    "string": r"[sS]tring",
}
_SEQUENCE = re.compile(r"(?:vector|deque|stack|queue|\w*List|Stack|Deque|\w*[mM]ap(?=<\w+,))<(?:\w+,)?(.*)>|(.*)\[\]")
_ALIASES = (r"typedef\s+(?P<type>[^;{]+?)\s*(?P<name>\w+)\s*;", r"using\s+(?P<name>\w+)\s*=\s*(?P<type>[^;]+);")
_COUNTING = ("size", "length", "strlen", "count", "indexOf", "atoi", "stoi", "parseInt", "nextInt")
_TAKING = ("get", "at", "charAt", "front", "back", "top", "peek")
_REAL = ("sqrt", "pow", "fabs", "floor", "ceil", "log", "log2", "exp", "nextDouble", "atof", "stod", "parseDouble")
_CONSTANT = re.compile(r'-?(?:[\d.]+(?:e-?\d+)?[fFlL]?|(?:\w+\.)?[A-Z_]{3,})|null|nullptr|""')
_FROM_OUTSIDE = re.compile(r"\barg[sv]\[|scanf\b|\bcin\b|\.(?:next\w*|readLine)\(")
_SHORT = 30  # characters of an expression that is copied elsewhere


@dataclass(frozen=True, eq=False)
class Variable:
    """`written` is its type as declared, with `[]` for each pointer or dimension. It is seen in `scope`."""

    name: str
    written: str
    declaration: Node
    declarator: Node
    value: Node | None
    scope: Node

    @property
    def sort(self) -> str:
        return sort_of(self.written)

    def is_seen_at(self, node: Node) -> bool:
        is_declared = self.declarator.end_byte <= node.start_byte or self.declaration.type == "field_declaration"
        return is_declared and self.scope.start_byte <= node.start_byte < self.scope.end_byte


@cache
def sort_of(written: str) -> str:
    """Return one name for all the types of a sort, such as "int" for `long`. Any other type is a sort of its own."""
    return next((sort for sort, pattern in _SORTS.items() if re.fullmatch(pattern, written)), written)


def element_of(written: str) -> str:
    found = _SEQUENCE.fullmatch(written)
    return (found[1] or found[2] or "").strip() if found else "char" if sort_of(written) == "string" else ""


class Program(Syntax):
    """A file that also knows its variables."""

    @remembered
    def variables(self) -> list[Variable]:
        found = []
        for node in self.nodes("declaration", "member", "parameter", "each"):
            holder = node if self.role(node) == "each" else node.parent
            scope = self.around(node, "function", "lambda") if self.role(node) == "parameter" else holder
            declarators = node.children_by_field_name("declarator") or node.children_by_field_name("name")
            found += [self._variable(node, declarator, scope) for declarator in declarators if scope]
        for node in self.nodes("preproc_def"):
            name, value = self.part(node, "name"), self.code(self.part(node, "value")).strip()
            if name and value.lstrip("-").isdigit():
                found.append(Variable(self.code(name), "int", node, name, None, self.root))
        return sorted((each for each in found if each.name), key=lambda each: each.declarator.start_byte)

    def _variable(self, declaration: Node, declarator: Node, scope: Node) -> Variable:
        value = self.part(declarator, "value")
        head = self.text[declarator.start_byte : value.start_byte if value else declarator.end_byte]
        name = re.search(r"\w+", head)
        depth = head.count("[") + head.partition("[")[0].count("*")
        is_function = "(" in head and self.role(scope) != "block"
        text = name[0] if name and not is_function else ""
        return Variable(text, self._type_of(declaration) + "[]" * depth, declaration, declarator, value, scope)

    def _type_of(self, node: Node) -> str:
        """Return the type that a declaration, a cast or a function names, with the file's own aliases spelt out."""
        written = self.code(self.part(node, "type"))
        return re.sub(r"\w+", lambda word: self._aliases().get(word[0], word[0]), written).replace("std::", "")

    @remembered
    def _aliases(self) -> dict[str, str]:
        return {found["name"]: found["type"] for pattern in _ALIASES for found in re.finditer(pattern, self.text)}

    def is_local(self, variable: Variable) -> bool:
        return self.role(variable.declaration) == "declaration" and bool(self.around(variable.declaration, "function"))

    def visible(self, node: Node) -> list[Variable]:
        """Return the variables that can be named at a node, the latest declared first."""
        seen: dict[str, Variable] = {}
        for each in reversed(self.variables()):
            if each.is_seen_at(node):
                seen.setdefault(each.name, each)
        return list(seen.values())

    @remembered
    def uses(self) -> dict[Node, Variable]:
        """Return each name that stands for a variable in an expression."""
        named = defaultdict(list)
        for variable in self.variables():
            named[variable.name].append(variable)
        found = {}
        for node in self.nodes("identifier"):
            parent = node.parent
            if parent is None or node in (self.part(parent, name) for name in ("name", "field", "declarator")):
                continue
            for each in named.get(self.code(node), ()):
                if each.is_seen_at(node):
                    found[node] = each
        return found

    def named_in(self, top: Node) -> list[Variable]:
        """Return the variables that a piece of code names, in the order of the text."""
        return list(dict.fromkeys(self.uses()[node] for node in self.within(top) if node in self.uses()))

    def changed_in(self, top: Node) -> set[Variable]:
        return {self.uses()[node] for node in self.within(top) if node in self.uses() and self.is_target(node)}

    def constant_starts(self) -> list[tuple[Variable, Node]]:
        """Return each value without a variable in it that a variable is declared with or set to."""
        starts: list[tuple[Variable | None, Node | None]] = [(each, each.value) for each in self.variables()]
        plain = (node for node in self.nodes("assignment") if self.operator(node) == "=")
        starts += [(self.uses().get(left), right) for left, right in map(self.sides, plain)]
        return [(each, value) for each, value in starts if each and value and _CONSTANT.fullmatch(self.code(value))]

    @remembered
    def values_at(self, place: Node) -> dict[str, str]:
        """Return the sort of each value that could be written at a place, by its code.

        First come the function's own variables and short expressions, the nearest first. The other variables follow,
        and then the size of each list and string.
        """
        visible, own = self.visible(place), self._short_values(self.function_around(place))
        usable = (node for node, needed in own.items() if needed.issubset(visible))
        nearest = sorted(usable, key=lambda node: abs(node.start_byte - place.start_byte))
        values = {self.code(node): self.sort(node) for node in nearest} | {each.name: each.sort for each in visible}
        for each in (each for each in visible if element_of(each.written)):
            if not each.written.endswith("[]"):
                values[f"{each.name}.length()" if each.sort == "string" else f"{each.name}.size()"] = "int"
            elif self.grammar.is_java:
                values[f"{each.name}.length"] = "int"
        return values

    @remembered
    def _short_values(self, function: Node) -> dict[Node, set[Variable]]:
        """Return the expressions that are worth copying, each with the variables that it needs."""
        nodes = self.within(function, "identifier", "call", "index", "field", "character", "binary")
        short = (node for node in nodes if self.sort(node) and node.end_byte - node.start_byte < _SHORT)
        kept = (node for node in short if self.role(node) != "binary" or self.operator(node) in COMPARISONS)
        return {node: set(self.named_in(node)) for node in kept}

    def unread_arguments(self) -> set[tuple[str, str]]:
        """Return the parameters and the variables from the input that nothing reads, each with its function."""
        given = {each for each in self.variables() if self.role(each.scope) == "function"}
        given |= {each for each in self.variables() if _FROM_OUTSIDE.search(self.code(each.value))}
        read = set()
        for node, variable in self.uses().items():
            statement = self.around(node, "simple", "declaration", "parentheses")
            if not self.is_target(node) or self.role(node.parent) == "step":
                read.add(variable)
            elif _FROM_OUTSIDE.search(self.code(statement)):
                given.add(variable)
            elif self.operator(node.parent) != "=":
                read.add(variable)
        return {(self.function_name(self.function_around(each.declarator)), each.name) for each in given - read}

    def is_target(self, node: Node) -> bool:
        """Say whether an expression is assigned to, stepped, read into or has its address taken."""
        parent, role = node.parent, self.role(node.parent)
        if parent and role == "binary" and self.operator(parent) == ">>":
            return self.code(parent).removeprefix("std::").startswith("cin")
        is_address = role == "pointer_expression" and self.operator(parent) == "&"
        return is_address or role == "step" or bool(parent and role == "assignment" and self.sides(parent)[0] == node)

    def sort(self, node: Node | None) -> str:
        """Return the sort of an expression's type, or "" if it is not known."""
        return sort_of(self.written(node))

    @remembered
    def written(self, node: Node | None) -> str:
        """Return the type of an expression as a declaration would write it, or "" if it is not known."""
        role, code = self.role(node), self.code(node)
        if node is None or node.has_error:
            return ""
        if role == "identifier":
            return self.uses()[node].written if node in self.uses() else ""
        if role == "number":
            return "double" if re.fullmatch(r"-?\d*(\.\d*|\d[eE]).*", code) else "int"
        if role in ("binary", "call"):
            return self._of_operation(node) if role == "binary" else self._of_call(node)
        if role in ("parentheses", "unary", "step", "assignment"):
            return "bool" if self.operator(node) == "!" else self.written(next(iter(self.parts(node)), None))
        if role == "index":
            return element_of(self.written(self.part(node, "array")))
        if role == "cast":
            return self._type_of(node)
        if role == "field":
            members = (each for each in self.variables() if self.role(each.declaration) == "member")
            name = self.code(self.part(node, "field"))
            return next((each.written for each in members if each.name == name), "int" if name == "length" else "")
        return {"string": "string", "character": "char", "boolean": "bool"}.get(role, "")

    def _of_operation(self, node: Node) -> str:
        if self.operator(node) in (*COMPARISONS, "&&", "||"):
            return "bool"
        sorts = {self.sort(side) for side in self.sides(node)}
        if "string" in sorts or "float" in sorts:
            return "string" if "string" in sorts else "double"
        is_wide = any("long" in self.written(side) for side in self.sides(node))
        return (self.grammar.wide if is_wide else "int") if sorts <= {"int", "char"} else ""

    def _of_call(self, call: Node) -> str:
        name, holder = self.called(call), self.callee(call)[0]
        if name in _TAKING:
            return element_of(self.written(holder))
        if name in ("abs", "min", "max"):
            return self.written(next(iter(self.arguments(call)), None))
        if name in ("substr", "substring", "to_string", "toString"):
            return "string"
        return self._result_types().get(name, "int" if name in _COUNTING else "double" if name in _REAL else "")

    @remembered
    def _result_types(self) -> dict[str, str]:
        """Return the type that each of the file's own functions returns, by its name."""
        return {self.function_name(each): self._type_of(each) for each in self.nodes("function")}
