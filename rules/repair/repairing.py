"""From failing inputs to the first proposed patch that the verifier upholds, and the runs that it must stand."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from reference_impls.common.abilities import Generative, Leakable
from reference_impls.common.errors import InputError
from reference_impls.common.text import quote
from rules.experiments.contracts import objection
from rules.finding import Skip
from rules.lab import Experiment
from rules.repair.donors.proposing import Lenders
from rules.repair.edits import are_one_place, likelihood
from rules.repair.evasion import evasion
from rules.repair.examples import SLOWEST_COURSE_CASE, Examples
from rules.repair.luck import beats_chance, ends_a_failure, is_guess, is_needed_often, moves_an_error
from rules.repair.patch import Patch
from rules.repair.proposers import for_extras, from_first_edits, from_rules, from_search, from_ta, patch_of
from rules.repair.runner import CPU_FOR, Example, Runner
from rules.repair.search import RIVAL_SHARE, Search
from rules.repair.verifier import Comparison, PatchCheck, on_case, on_small_input, verify
from rules.subject import Subject, Trial

FORMAT = "format"  # the name of the comparison that a patch fails by bringing in a flaw of format
_HEAVIEST = 60  # the work of one run, beyond which a hundred of them cost too much
_LEAST_FRESH = 10  # inputs, however long they take
_MOST_COURSE_ROUNDS = 3
_MOST_GIVEN_COLD = 2  # of the cases that have been run warm as well
_OBJECTION_CPU = 1.0  # roughly what holding a patch to the contracts takes
_QUICK_COURSE_CASE = 2.0  # CPU seconds; a slower one is only run after the small inputs
_SCORED = ("right", "weak", "collapsed")  # the qualities of a result in which no error was found
_PATIENCE, _GRACE = 5, 10.0
_REMEDY = "결정 파일의 `patch` 항목을 고친다. 저장소 최상위에서 만든 `git diff` 출력이어야 한다."


class Repair:
    """`check` is that of the best patch so far."""

    def __init__(self, runner: Runner, examples: Examples) -> None:
        self._runner, self._examples, self._subject = runner, examples, runner.subject
        self.check: PatchCheck | None = None
        self.withheld: Patch | None = None  # it is verified, and gives too much of a donor away to be shown
        self.lenders = Lenders(runner, examples.known)
        self.searched = False
        self._objection = ""  # why the last patch was refused, in Korean
        self._course_rounds = 0
        # A guess has passed every small input and then scored badly. So only a score could tell the next guess from
        # the true repair, and one of several guesses reaches a score by luck.
        self._scores_decide = False

    def take_supplied(self) -> Skip | None:
        """Verify the TA's patch. Return why it is not used, if it is not."""
        try:
            if self._take(from_ta(self._subject)):
                return None
            reason = f"{self._objection} 그래서 쓰지 않았다."
        except InputError as error:
            reason = str(error)
        return Skip("조교가 준 패치", reason, _REMEDY, self._subject.assignment)

    def search(self) -> None:
        """Mend what the handout covers, and then what it does not."""
        runner, examples = self._runner, self._examples
        if not runner.patcher.texts or runner.is_slow or runner.weight() > _HEAVIEST:
            return
        if runner.failing(examples.known):
            self.searched, search = True, Search(runner, examples.known)
            runner.allow(CPU_FOR["search"])
            if not self._take(from_rules(runner, examples)) and not self._take_from_donors(search):
                self._take(self._uncontested(from_search(search), search))
            if not self.check or runner.failing(examples.known, self.check.patch.edits):
                self._take_last_resorts()
            if not self.check or runner.failing(examples.known, self.check.patch.edits):
                return
        runner.allow(CPU_FOR["extras"])
        self._take(for_extras(runner, examples, self.check.patch.edits if self.check else ()))

    def _take_from_donors(self, search: Search) -> bool:
        """Donors come before the long search, which they mostly spare."""
        if not self._subject.help.donors:
            return False
        is_mended = self._take(self._uncontested(from_first_edits(search), search))
        is_mended = is_mended or self._take(self.lenders.from_donors())
        self._runner.allow(CPU_FOR["search"])
        return is_mended

    def _take_last_resorts(self) -> None:
        if self._take(self.lenders.from_model()):
            return
        checks = filter(None, map(self.examine, self.lenders.withheld()))
        self.withheld = next((check.patch for check in checks if check.status == "verified"), None)

    def _uncontested(self, proposed: Iterator[Patch], search: Search) -> Iterator[Patch]:
        """A few given tests cannot choose between edits of two places that both pass, unless one is far likelier."""
        for patch in proposed:
            if not isinstance(self._subject.task, Generative):
                if not self._examine_warm(patch):
                    continue
                likely = (each for each in search.found if likelihood(each) > RIVAL_SHARE * likelihood(patch.edits))
                rivals = [patch_of(self._runner, each) for each in likely if not are_one_place(each, patch.edits)]
                if any(map(self._examine_warm, rivals)):
                    return
            yield patch

    def _take(self, proposed: Iterator[Patch]) -> bool:
        upheld = next(filter(None, map(self.examine, proposed)), None)
        self.check = upheld or self.check
        return upheld is not None

    def examine(self, patch: Patch) -> PatchCheck | None:
        """Return the check of a patch that is verified or partial. The cheapest runs come first."""
        runner = self._runner
        is_guessed = patch.origin == "search" and is_guess(runner, patch.edits, self._examples.known)
        if is_guessed and self._scores_decide:
            return None
        check, strict = self._examine_warm(patch), self._is_strict(patch)
        if check is None or (patch.origin != "ta" and self._breaks_contract(patch)):
            return None
        if not runner.language.is_sound(patch.edits, [each.after.case for each in check.cures if each.after]):
            self._objection = "패치를 적용한 코드가 빌드되지 않는다."
            return None
        self._course_rounds += strict
        if self._leaks(patch) or (strict and self._course_rounds > _MOST_COURSE_ROUNDS):
            self._objection = "패치를 적용하면 결과가 입력에 든 정답에 따라 달라진다."
            return None
        check = verify(patch, chain(check.comparisons, self._on_required(patch, bool(check.leaves))), strict)
        if self._is_refused(check, strict):
            last = check.comparisons[-1].after
            self._scores_decide |= is_guessed and last is not None and last.quality in _SCORED
            return None
        if not check.cures:
            return None
        flaw = self._new_flaw(patch)
        return verify(patch, (*check.comparisons, Comparison(FORMAT, "different", False, flaw))) if flaw else check

    def _new_flaw(self, patch: Patch) -> str:
        """Describe a flaw of format that shows only under a patch, in a program that was never right without it.

        One that leaves the meaning of the result as it is lies in how the student prints, and is not the patch's.
        """
        runner, flaws, in_print = self._runner, {}, set()
        for example in self._examples.known:
            for flaw in runner.strange_flaws(example, patch.edits):
                flaws[flaw.kind] = flaw.text
                if not runner.differs(example, patch.edits):
                    in_print.add(flaw.kind)
        return next((text for kind, text in flaws.items() if kind not in in_print), "")

    def _is_strict(self, patch: Patch) -> bool:
        """A proposed patch that passes all known inputs must pass the others too. With few inputs, every patch must."""
        if not isinstance(self._subject.task, Generative):
            return True
        return patch.origin != "ta" and not self._runner.failing(self._examples.known, patch.edits)

    def _examine_warm(self, patch: Patch) -> PatchCheck | None:
        """Check a patch on the small inputs. A fresh one that stops it becomes known."""
        runner, examples, edits = self._runner, self._examples, patch.edits
        can_generate, strict = isinstance(self._subject.task, Generative), self._is_strict(patch)
        passes_known = not runner.failing(examples.known, edits)
        check = verify(patch, self._on_seen(patch, passes_known), strict)
        if self._is_refused(check, strict):
            return None
        self._objection = "패치를 적용해도 달라지는 입력이 너무 적다."
        if not passes_known and not ends_a_failure(runner, edits, examples.known):
            return None
        if patch.origin != "ta" and moves_an_error(runner, edits, examples.known, examples.extras):
            return None
        fresh: list[Example] = []
        check = verify(patch, chain(check.comparisons, self._on_fresh(patch, fresh)), strict)
        if self._is_refused(check, strict):
            examples.known.append(fresh[-1])
            return None
        if check.leaves and not ends_a_failure(runner, edits, examples.known, fresh):
            return None
        if not check.leaves and can_generate and not is_needed_often(runner, edits, [*examples.known, *fresh]):
            return None
        if not can_generate and patch.origin == "search" and not beats_chance(runner, edits):
            return None
        inputs = [*examples.known, *examples.extras, *fresh]
        self._objection = "" if patch.origin == "ta" else evasion(runner, patch, inputs)
        return None if self._objection else check

    def _breaks_contract(self, patch: Patch) -> bool:
        runner = self._runner
        small = [example for example in self._examples.known if example.origin != "course"]
        cured = [runner.trial(example) for example in runner.failing(small) if runner.passes(example, patch.edits)]
        self._objection = objection(self._subject, patch.files, cured)
        if self._objection:
            runner.cpu += _OBJECTION_CPU
        return bool(self._objection)

    def _is_refused(self, check: PatchCheck, strict: bool) -> bool:
        against = check.breaks or (check.leaves if strict else [])
        if against:
            self._objection = f"패치를 적용해도 {quote(against[0].name)} 입력을 통과하지 못한다."
        return bool(against)

    def _on_seen(self, patch: Patch, passes_known: bool) -> Iterator[Comparison]:
        """The smallest wrong course case comes last. It stops a lucky edit sooner than a hundred small inputs do."""
        runner, examples = self._runner, self._examples
        yield from (on_small_input(runner, example, patch) for example in examples.known)
        yield from (replace(on_small_input(runner, example, patch), aimed_at=False) for example in examples.extras)
        wrong = [trial for trial in self._subject.required if trial.quality not in ("right", "missing")]
        smallest = min(wrong, key=lambda trial: trial.case.size, default=None)
        if passes_known and smallest and smallest.run.cpu <= _QUICK_COURSE_CASE and not examples.find(smallest.case):
            yield on_small_input(runner, Example(smallest.case, "course", strict=True), patch)

    def _on_fresh(self, patch: Patch, tried: list[Example]) -> Iterator[Comparison]:
        limit = self._runner.cpu + CPU_FOR["fresh"]
        for example in self._examples.fresh(self._subject.task):
            if example.origin == "generated" and len(tried) >= _LEAST_FRESH and self._runner.cpu > limit:
                return
            tried.append(example)
            yield on_small_input(self._runner, example, patch, fresh=True)

    def _on_required(self, patch: Patch, is_partial: bool) -> Iterator[Comparison]:
        """Run the required cases cold. Of the dear ones that were right, the cheapest speaks for all."""
        subject = self._subject
        given = sorted(
            (each for each in subject.required if self._examples.find(each.case)), key=lambda each: each.is_right
        )
        for rank, before in enumerate(sorted(subject.required, key=lambda trial: trial.run.cpu)):
            # A compiled program's warm runs are of a schema, which is not the patched source.
            if before in given[_MOST_GIVEN_COLD:] and subject.language == "python":
                continue
            is_too_slow = before.run.ending == "timed-out" and not self._runner.always_hangs
            is_dear = is_partial and before.run.cpu > SLOWEST_COURSE_CASE
            is_spared = rank > 0 and before.is_right and before.run.cpu > _QUICK_COURSE_CASE
            if self._examples.find(before.case) or not (is_too_slow or is_dear or is_spared):
                run = subject.lab.run(Experiment(before.case, patch=patch.files), limit_for(subject, before))
                self._runner.cpu += run.cpu
                yield on_case(subject, before, run)

    def _leaks(self, patch: Patch) -> bool:
        """Say whether the patched program's result depends on answers that lie in its input."""
        task, case = self._subject.task, self._subject.tiny.case
        if not isinstance(task, Leakable):
            return False
        first, second = (self._runner.trial(Example(one, "probe"), patch.edits) for one in (case, task.scrambled(case)))
        return task.distance(case, first.run.outputs, second.run.outputs) > 0


def limit_for(subject: Subject, before: Trial) -> float:
    """Return the CPU seconds that a large case gets under a patch. A crash says nothing of how long it takes."""
    limit = subject.marking.case_cpu
    return min(limit, _GRACE + _PATIENCE * before.run.cpu) if before.produced else limit
