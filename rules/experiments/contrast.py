"""Where an argument first meets the data, from two runs that differ only in that argument.

Up to that line the runs differ in nothing but the numbers that were worked out from the argument. If the program
misuses the argument, as a matching variant or the right result from the other value shows, this is where it does.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from reference_impls.common.abilities import Fallible, Variant
from reference_impls.common.errors import InputError
from reference_impls.common.history import Activation, Breach, History, Step, atoms, is_number, parts
from reference_impls.common.task import Case
from reference_impls.common.text import quote
from rules.experiments.history import watch
from rules.subject import Subject, Trial

ARGUMENT = "argument"  # the name of this contract
Pair = tuple[Step, Step]  # a step of the failing run, and the same step of the other


def misused_argument(subject: Subject, failing: Trial, history: History, variant: Variant | None) -> Breach | None:
    """Return the line that misuses an argument. `variant` is the one that the program follows, if any."""
    task = subject.task
    variants = [variant] if variant else task.variants() if isinstance(task, Fallible) else ()
    for position in sorted({each.argument for each in variants if each.argument is not None}):
        others = list(_neighbours(subject, failing, position))
        # If the other run writes what this one should have, they part only at a decision that this one gets wrong.
        telling = [other for other in others if _answers(subject, failing.case, other)]
        chosen = others if variant and not telling else telling
        for other in chosen[:1]:
            seen = watch(subject, other.run.experiment)
            aligned = _until_they_part(history, seen[1]) if seen else []
            if not aligned:
                continue
            meeting, rivals = aligned[-1][0], _other_decisions(history, aligned)
            at: Step | Activation | None = _misuse(aligned, variant, int(failing.case.args[position]))
            if at is None:
                continue
            if rivals and not telling and at is meeting:
                if any(step.activation.code != meeting.activation.code for step in rivals):
                    continue
                at = meeting.activation
            rivals = rivals if at in (meeting, meeting.activation) else []
            return _breach(at, rivals, position, (failing.case.args[position], other.case.args[position]), variant)
    return None


def _breach(
    at: Step | Activation, rivals: Sequence[Step], position: int, values: tuple[str, str], variant: Variant | None
) -> Breach:
    change = f"{position + 1}번째 인자에 {quote(values[0])} 대신 {quote(values[1])} 값을 주고"
    if variant:
        observed = f"참조 구현에 이 실수를 넣으면 결과가 똑같이 나온다. {change} 실행해 보면 두 실행이 여기서 갈린다."
        return Breach(ARGUMENT, at, variant.mistake, observed, variant.remedy, rivals)
    return Breach(
        ARGUMENT,
        at,
        "명령행 인자로 결과를 고르는 곳에서 고르는 범위가 어긋난다.",
        f"{change} 실행하면 오히려 원래 입력의 정답이 나온다. 두 실행은 여기서 처음 갈린다.",
        f"인자가 {quote(values[0])}일 때 여기서 고르는 것이 무엇인지, 경계에 걸리는 값을 넣어 손으로 따져 본다.",
        rivals,
    )


def _neighbours(subject: Subject, failing: Trial, position: int) -> Iterator[Trial]:
    """Yield runs with a nearby value of the argument that end well, and with another result."""
    case = failing.case
    if position >= len(case.args) or not case.args[position].isdecimal():
        return
    given = int(case.args[position])
    for value in dict.fromkeys(value for value in (given - 1, given + 1, 2 * given) if value > 0):
        changed = replace(case, args=(*case.args[:position], str(value), *case.args[position + 1 :]))
        try:
            subject.task.solve(changed)
        except InputError:
            continue
        run = subject.lab.run_small(replace(failing.run.experiment, case=changed), subject.small_limit)
        if run.ok and (run.outputs != failing.run.outputs or not failing.run.ok):
            yield subject.judged(run)


def _answers(subject: Subject, case: Case, other: Trial) -> bool:
    """Say whether another run's output is right for this case. Writing more than was asked does not count."""
    verdict, own_flaws = subject.task.judge(case, other.run.outputs), {f.kind for f in other.verdict.format_flaws}
    return verdict.quality == "right" and all(flaw.kind in own_flaws for flaw in verdict.format_flaws)


def _until_they_part(ours: History, theirs: History) -> list[Pair]:
    """Return the steps that both runs share, and last the one at which the argument meets the data.

    The list is empty if the runs first part over something else, such as making room for a result.
    """
    aligned: list[Pair] = []
    for one, other in zip(ours.steps, theirs.steps, strict=False):
        callers = one.activation.caller, other.activation.caller
        if one is one.activation.steps[0] and callers[0] and callers[1]:
            given = tuple(one.activation.arguments.values()), tuple(other.activation.arguments.values())
            if _differ_in_shape(*given):
                return [*aligned, (callers[0], callers[1])] if _holds_data(given) else []
        if one.place != other.place:
            return []
        aligned.append((one, other))
        if one.next_line != other.next_line:
            is_cut = None in (one.next_line, other.next_line) and not (ours.is_complete and theirs.is_complete)
            has_data = one.kind != "loop" or any(map(_turn_handles_data, (one, other)))
            return aligned if one.kind in ("test", "loop") and has_data and not is_cut else []
        written = tuple(one.writes.values()), tuple(other.writes.values())
        if _differ_in_shape(*written):
            return aligned if _holds_data(written) else []
    return []


def _differ_in_shape(ours: object, theirs: object) -> bool:
    """Say whether two values differ by more than numbers and strings: in a length or in a truth value."""
    if isinstance(ours, bool) and isinstance(theirs, bool):
        return ours != theirs
    return len(parts(ours)) != len(parts(theirs)) or any(map(_differ_in_shape, parts(ours), parts(theirs)))


def _holds_data(sides: Sequence[Sequence[object]]) -> bool:
    """Room that was made for results, such as `[0] * n`, holds none."""
    return any(isinstance(value, bool) or len(set(atoms(value))) > 1 for side in sides for value in side)


def _turn_handles_data(loop: Step) -> bool:
    """Say whether a loop goes into another turn that reads more than empty collections."""
    following = loop.activation.steps[loop.activation.steps.index(loop) + 1 :]
    end = next((index for index, step in enumerate(following) if not loop.line < step.line <= loop.last_line), None)
    return _holds_data([[*step.reads.values()] for step in following[:end]])


def _carriers(aligned: Sequence[Pair]) -> dict[tuple[str, float], Step]:
    """Return the variables and numbers that came from the argument, each with the first step that had it."""
    found: dict[tuple[str, float], Step] = {}
    for one, other in aligned:
        for ours, theirs in ((one.reads, other.reads), (one.writes, other.writes)):
            for name, value in ours.items():
                if is_number(value) and theirs.get(name, value) != value:
                    found.setdefault((name, value), one)
    return found


def _other_decisions(history: History, aligned: Sequence[Pair]) -> list[Step]:
    """Return the other lines that decide by the argument in the same way, as a threshold that is tested twice."""
    meeting, carriers = aligned[-1][0], _carriers(aligned)
    if meeting.decision is None and not meeting.filters:
        return []
    used = [(name, value) for name, value in meeting.reads.items() if is_number(value) and (name, value) in carriers]
    deciding = (step for step in history.steps if step.decision is not None or step.filters)
    alike = (step for step in deciding if len(step.reads) > 1 and any(each in used for each in step.reads.items()))
    return list({step.place: step for step in alike if step.place != meeting.place}.values())


def _misuse(aligned: Sequence[Pair], variant: Variant | None, argument: int) -> Step | None:
    """Return the line at fault: where the runs part, or one that worked out a side of a bare comparison there.

    A variant tells which side is wrong. Without one, a side that was worked out elsewhere leaves the line in doubt.
    """
    meeting, carriers = aligned[-1][0], _carriers(aligned)
    if meeting.decision is None and not meeting.filters:
        # A count that is the length of what the line picks from is right. Any other may be the wrong one.
        lengths = {len(value) for value in meeting.inputs if isinstance(value, (tuple, dict))}
        counts = {value for name, value in meeting.reads.items() if is_number(value) and (name, value) not in carriers}
        return meeting if variant or counts <= lengths else None
    limits = {value for name, value in meeting.reads.items() if is_number(value) and (name, value) in carriers}
    measures = {value for value in meeting.inputs if isinstance(value, float)} - limits
    sides = {
        "limit": _maker(aligned, limits - {argument, argument / 100}, is_carried=True),
        "measure": _maker(aligned, measures, is_carried=False),
    }
    if variant is None:
        return None if any(sides.values()) else meeting
    return sides.get(variant.side or "") or meeting


def _maker(aligned: Sequence[Pair], numbers: set[float], is_carried: bool) -> Step | None:
    """Return the first step that wrote one of these numbers, from the argument or else without it."""
    for one, other in aligned[:-1]:
        for name, value in one.writes.items():
            if is_number(value) and value in numbers and (other.writes.get(name) != value) == is_carried:
                return one
    return None
