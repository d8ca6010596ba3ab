"""Donors and the model as proposers. Like all the others, they see only the known inputs, which are public."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from reference_impls.common.text import quote
from rules.finding import Finding, Place, Skip
from rules.lab import NotChecked
from rules.repair.donors import model
from rules.repair.donors.borrowing import Borrowing
from rules.repair.donors.outline import Function, outline
from rules.repair.edits import Chain
from rules.repair.patch import Origin, Patch
from rules.repair.proposers import patch_of
from rules.repair.runner import Example, Runner

MODEL = "언어 모델의 수정안"  # what a skip is called when the server gave no answer
_WORK, _CPU = 600, 4  # that each of these proposers may spend, in units of work and in CPU seconds


class Lenders:
    """Without donors and without a model, nothing is proposed and nothing is run."""

    def __init__(self, runner: Runner, known: list[Example]) -> None:
        self._runner, self._known, self._help = runner, known, runner.subject.help
        self.skips: list[Skip] = []

    @cached_property
    def _donors(self) -> Borrowing:
        return Borrowing(self._runner, self._known, self._help.donors)

    def from_donors(self) -> Iterator[Patch]:
        """Small patches that mend every known input."""
        if self._help.donors:
            self._runner.allow(_CPU)
            yield from self._patches(self._donors.shown(_WORK), "donor")

    def withheld(self) -> Iterator[Patch]:
        """Patches that give too much away. Only the functions that they change may be told."""
        if self._help.donors:
            self._runner.allow(_CPU)
            yield from self._patches(self._donors.withheld(_WORK), "donor")

    def from_model(self) -> Iterator[Patch]:
        """Ask about a failing input of middle size, and then the smallest. A server that fails is not asked again."""
        runner, ask = self._runner, self._help.ask_model
        if ask is None:
            return
        failing = sorted(runner.failing(self._known), key=lambda example: example.case.size)
        for example in dict.fromkeys((failing[len(failing) // 2], failing[0])):
            if question := model.question(runner, self._donors.suspects, example):
                try:
                    answer = ask(question)
                except NotChecked as error:
                    self.skips.append(Skip(MODEL, error.reason, error.remedy, runner.subject.assignment))
                    return
                runner.allow(_CPU)
                yield from self._patches(Borrowing(runner, self._known, model.code_in(answer)).shown(_WORK), "model")

    def _patches(self, chains: Iterable[Chain], origin: Origin) -> Iterator[Patch]:
        return (patch_of(self._runner, chain, origin) for chain in chains)


def changed_functions(runner: Runner, patch: Patch) -> list[Function]:
    """Return the functions that a patch changes, or none if it also changes code outside them."""
    program = outline({path: each.text for path, each in runner.patcher.texts.items()}, runner.subject.language)
    holders = dict.fromkeys(program.function_at(edit.path, edit.lines[0]) for edit in patch.edits)
    return [] if None in holders else list(filter(None, holders))


def told_of_withheld(failure: Finding, functions: Sequence[Function]) -> Finding:
    """A large repair also rewrites lines that were right, so it is evidence for a function and not for a line."""
    names = ", ".join(quote(function.name) for function in functions)
    detail = (
        f"{failure.detail} {names} 함수만 고쳐도 실행해 본 입력을 모두 통과한다. "
        "그 수정은 몇 줄로 끝나지 않거나 풀이 자체에 가까워서 싣지 않는다."
    )
    note = "원인은 이 함수 안에 있고, 줄까지는 가리지 못했다"
    places = (Place(function.path, function.root.line, note) for function in functions)
    return replace(failure, detail=detail, related=(*places, *failure.related))
