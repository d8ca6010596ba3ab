"""The builds of one program's schemas. A candidate is run on any build that holds it, and else a new one is made.

Edits that cannot be chosen together, such as two of one statement, are served by *baking* all but the last into the
text. The search tries many edits after the same few, so one such build serves a whole branch.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations

from reference_impls.common.task import Files
from rules.finding import Place
from rules.lab import Strictness, Toolchain
from rules.memo import remembered
from rules.repair.edits import Chain, Edit, Kind, Patcher, Splice, narrowed
from rules.repair.languages.grammar import Grammar
from rules.repair.languages.schema import Layout, Unit, Variant
from rules.repair.languages.syntax import text_of
from rules.repair.languages.variables import Program

_BATCH = 40_000  # characters of variants in one build. Java allows a method 64 KiB of code.
_MOST_ROUNDS = 6  # of compiling, each without the variants that the last one refused


class Baked:
    """The program with the lab's adaptations and some edits made in its text, divided into units."""

    def __init__(self, patcher: Patcher, grammar: Grammar, adaptations: Chain, chain: Chain) -> None:
        self.chain, self._made, self._paths = chain, (*adaptations, *chain), patcher.texts
        self.layout = Layout(Program(path, patcher.text(self._made, path), grammar) for path in patcher.texts)
        self._variants: dict[Edit, list[Variant] | None] = {}

    def variants(self, edit: Edit) -> list[Variant] | None:
        """Return the variants that make a further edit, or None if no choice at run time can make it."""
        if edit not in self._variants:
            fits = edit.files is None and edit.path in self._paths and not any(map(edit.overlaps, self._made))
            moved = [self._moved(edit.path, splice) for splice in edit.splices]
            self._variants[edit] = self.layout.variants(edit.path, moved) if fits else None
        return self._variants[edit]

    def can_choose(self, edits: Iterable[Edit]) -> bool:
        groups = [self.variants(edit) for edit in edits]
        units = [variant.unit for group in groups for variant in group or ()]
        return None not in groups and not any(first.clashes(second) for first, second in combinations(units, 2))

    def _moved(self, path: str, splice: Splice) -> Splice:
        earlier = (each for edit in self._made if edit.path == path for each in edit.splices if each < splice)
        shift = sum(len(each.text) - (each.end - each.start) for each in earlier)
        return Splice(splice.start + shift, splice.end + shift, splice.text)


@dataclass(eq=False)
class Build:
    """`name` is empty if not even the baked text compiled. `refused` are the variants that did not."""

    baked: Baked
    name: str = ""
    numbers: dict[Variant, int] = field(default_factory=dict)
    refused: set[Variant] = field(default_factory=set)

    def variants(self, chain: Chain) -> list[Variant] | None:
        """Return what a run must choose to act as a chain does, or None if this build knows nothing of that chain."""
        rest = [edit for edit in chain if edit not in self.baked.chain]
        if len(chain) - len(rest) != len(self.baked.chain) or not self.baked.can_choose(rest):
            return None
        variants = [variant for edit in rest for variant in self.baked.variants(edit) or ()]
        return variants if all(each in self.numbers or each in self.refused for each in variants) else None


class Builds:
    """`likeliest` gives the edits that are most worth adding to a build. `cpu` is the time that compilers took."""

    def __init__(
        self, toolchain: Toolchain, patcher: Patcher, grammar: Grammar, likeliest: Callable[[], Sequence[Edit]]
    ) -> None:
        self._toolchain, self._patcher, self._grammar, self._likeliest = toolchain, patcher, grammar, likeliest
        self.adaptations = tuple(_adaptations(patcher, toolchain.adapted()))
        self.original = self.baked(())
        self.strictness: Strictness = "zeros"
        self.cpu = 0.0
        self._builds: list[Build] = []
        self._refused: set[Variant] = set()

    def start_again(self, strictness: Strictness) -> None:
        self.strictness, self._builds = strictness, []

    def is_spent_for(self, chain: Chain, most_builds: int) -> bool:
        """Say whether a chain needs a new build although so many have been made."""
        return len(self._builds) >= most_builds and all(build.variants(chain) is None for build in self._builds)

    def holding(self, chain: Chain) -> tuple[Build, list[Variant]]:
        """Return a build that can act as a chain, and the variants to choose. They may be among its refused ones."""
        if any(map(self._is_refused, chain)):
            return Build(self.original), []
        for build in self._builds:
            if (variants := build.variants(chain)) is not None:
                return build, variants
        baked = self._baked_for(chain)
        build = self._build(baked, self._batch(baked, chain))
        self._builds.append(build)
        self._refused |= build.refused
        return build, build.variants(chain) or []

    @remembered
    def baked(self, chain: Chain) -> Baked:
        return Baked(self._patcher, self._grammar, self.adaptations, chain)

    @remembered
    def with_baked(self, chain: Chain) -> Build:
        """Return a build that has a whole chain in its text, so that the units of the edited code are counted too."""
        return self._build(self.baked(chain), []) if chain else self.holding(())[0]

    def _is_refused(self, edit: Edit) -> bool:
        """Say whether an edit is known not to compile in the program as it was handed in."""
        return not self._refused.isdisjoint(self.original.variants(edit) or ())

    def _baked_for(self, chain: Chain) -> Baked:
        if self.original.can_choose(chain):
            return self.original
        return self.baked(chain[:-1] if self.baked(chain[:-1]).can_choose(chain[-1:]) else chain)

    def _batch(self, baked: Baked, chain: Chain) -> list[Variant]:
        """Return the variants of a chain, then those of the likeliest edits that no build can add to the baked ones."""
        own = (variant for edit in chain if edit not in baked.chain for variant in baked.variants(edit) or ())
        batch, size = dict.fromkeys(own), 0
        prefix = chain[:-1] if baked is self.original else baked.chain
        if baked is not self.original and len(baked.chain) == len(chain):
            return list(batch)
        for edit in self._likeliest():
            if size > _BATCH:
                break
            longer = (*prefix, edit)
            if self._is_refused(edit) or any(build.variants(longer) is not None for build in self._builds):
                continue
            for variant in baked.variants(edit) or ():
                size += (variant not in batch) * (variant.unit.end - variant.unit.start)
                batch[variant] = None
        return list(batch)

    def _build(self, baked: Baked, batch: list[Variant]) -> Build:
        """Compile until the compiler accepts all that is left. The last round is without any variant."""
        units = len(baked.layout.units)
        build = Build(baked, refused={variant for variant in batch if variant.breaks_syntax})
        build.numbers = {each: number for number, each in enumerate(batch, units + 1) if each not in build.refused}
        for rounds_left in reversed(range(_MOST_ROUNDS)):
            made = self._toolchain.build(baked.layout.texts(build.numbers), units, self.strictness)
            self.cpu += made.cpu
            build.name = made.name
            if made.name or not build.numbers:
                break
            blamed = {v for v, number in build.numbers.items() if {number, v.unit.number} & made.refused}
            blamed.update(_naming(build.numbers, made.undeclared, is_last_resort=rounds_left <= _MOST_ROUNDS // 2))
            blamed.update(*(_suspects(build.numbers, error, is_last_resort=not blamed) for error in made.stray))
            if not blamed or rounds_left == 1:
                blamed = set(build.numbers)
            build.refused |= blamed
            build.numbers = {variant: number for variant, number in build.numbers.items() if variant not in blamed}
        return build


def _adaptations(patcher: Patcher, adapted: Files) -> Iterator[Edit]:
    """Yield, as edits, what the lab changes in its copy of the program. It could not find those places in a schema."""
    for path, source in patcher.texts.items():
        start, lines = 0, text_of(adapted[path]).split("\n") if path in adapted else []
        for number, (old, new) in enumerate(zip(source.text.split("\n"), lines, strict=False), 1):
            if old != new:
                yield Edit(path, narrowed(start, old, new), Kind("", 0), (number,))
            start += len(old) + 1


def _naming(variants: Iterable[Variant], undeclared: Iterable[str], is_last_resort: bool) -> Iterator[Variant]:
    """Yield the variants that bring in a name which the program has nowhere, such as `abs` without its header.

    Where that has not sufficed, they are all that bring it in, since each round shows only one for each function.
    """
    for name in undeclared:
        word = re.compile(rf"\b{name}\b")
        bringing = [each for each in variants if any(word.search(splice.text) for splice in each.splices)]
        yield from (each for each in bringing if is_last_resort or not word.search(each.unit.program.text))


def _suspects(variants: Iterable[Variant], error: Place, is_last_resort: bool) -> Iterator[Variant]:
    """Yield the variants that may have caused an error outside themselves.

    Java wants each variable to be assigned before it is read, and some to be assigned only once. So these are the
    variants that assign the variable more or less often. Failing that, they are those that jump more or less often.
    """
    near = [variant for variant in variants if _shares_function(variant.unit, error)]
    patterns = [rf"\b{error.note}\s*(?:[-+*/%]?=(?!=)|\+\+|--)|(?:\+\+|--){error.note}\b"] if error.note else []
    for pattern in [*patterns, *([r"\b(?:return|break|continue|throw|else)\b"] if is_last_resort else [])]:
        originals = ((each, each.unit.program.text[each.unit.start : each.unit.end]) for each in near)
        found = [
            each for each, old in originals if len(re.findall(pattern, old)) != len(re.findall(pattern, each.text))
        ]
        if found:
            return iter(found)
    return iter(near if is_last_resort else ())


def _shares_function(unit: Unit, error: Place) -> bool:
    program = unit.program
    functions = (each for each in program.nodes("function") if each.start_byte <= unit.start < each.end_byte)
    return program.path == error.path and any(error.line in program.lines(function) for function in functions)
