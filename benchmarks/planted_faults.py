"""How often a one-line fault, planted in a correct program, gets the right line and a verified patch.

    python benchmarks/planted_faults.py --data DIR [--faults 200] [--seed S] REPOSITORY[:A1]...

A program is correct if it passes its required cases, the probes that the handout covers and 30 generated inputs. A
fault counts if the program then fails one of the small ones, and none is planted twice. Every fifth is of a kind that
has no inverse in the catalogue, and these are reported apart. For each program's first fault, some of the search's own
runs are timed again, warm and cold.
"""

import argparse
import ast
import hashlib
import math
import statistics
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from unittest import mock

from diagnosing import cpu_seconds, diagnosed

from auditor.intake.snapshot import Blob, Snapshot
from auditor.lab.program_lab import ProgramLab
from auditor.pipeline.request import Correction, Request
from auditor.pipeline.session import Session, open_session
from reference_impls.common.task import Case, Files
from rules.experiments.probing import outcome_of
from rules.lab import Experiment, NotChecked, Run
from rules.repair.saving import saved
from rules.source.module import Module
from rules.source.scopes import Variable
from rules.subject import Subject, Timing

COVERED = ("comparison", "arithmetic", "constant", "variable", "logic", "function")
UNFORESEEN = ("lost statement", "frozen value", "wrong text")
SCREENING, FURTHER = range(50_000, 50_030), range(60_000, 60_100)
_TIMED_RUNS = 5
_UNFORESEEN_EVERY = 5
_MOST_MISSES = 50
OPERATORS = {ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Div, ast.Div: ast.Mult, ast.BitOr: ast.BitAnd}
COMPARISONS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.Eq, ast.NotEq)
FUNCTIONS = {"min": "max", "max": "min", "any": "all", "all": "any", "issubset": "issuperset", "append": "extend"}


@dataclass(frozen=True)
class Fault:
    kind: str
    line: int
    text: str  # the line with the fault in it


@dataclass(frozen=True)
class Outcome:
    fault: Fault
    located: bool
    patched: bool
    differs: bool
    cpu: float
    speed_up: float | None = None


def holds_data(variable: Variable) -> bool:
    return bool(variable.bindings) and variable.bindings[0].kind not in ("import", "function", "class")


def changes(module: Module, node: ast.AST, rng: Random) -> Iterator[tuple[str, str]]:
    """Yield the kinds of fault that fit a node, each with the node's new code."""
    if isinstance(node, ast.Compare) and isinstance(node.ops[0], COMPARISONS) and len(node.ops) == 1:
        other = rng.choice([kind for kind in COMPARISONS if not isinstance(node.ops[0], kind)])
        yield "comparison", ast.unparse(ast.Compare(node.left, [other()], node.comparators))
    if isinstance(node, ast.BinOp) and type(node.op) in OPERATORS:
        yield "arithmetic", ast.unparse(ast.BinOp(node.left, OPERATORS[type(node.op)](), node.right))
    if isinstance(node, ast.Constant) and type(node.value) is int:
        yield "constant", str(node.value + rng.choice((-1, 1)))
    if isinstance(node, ast.Constant) and isinstance(node.value, str) and 0 < len(node.value) < 12:
        yield "wrong text", repr(node.value[:-1] + "_")
    if isinstance(node, ast.BoolOp):
        yield "logic", ast.unparse(ast.BoolOp(ast.Or() if isinstance(node.op, ast.And) else ast.And(), node.values))
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
        yield "logic", ast.unparse(node.operand)
    if isinstance(node, (ast.Name, ast.Attribute)) and (name := ast.unparse(node).rpartition(".")[2]) in FUNCTIONS:
        yield "function", ast.unparse(node).removesuffix(name) + FUNCTIONS[name]
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load) and (variable := module.variable(node)):
        names = sorted(name for name, each in variable.scope.variables.items() if holds_data(each))
        if node.id in names and len(names) > 1:
            yield "variable", rng.choice([name for name in names if name != node.id])
    if isinstance(node, (ast.AugAssign, ast.Expr)):
        yield "lost statement", "pass"
    if isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("len", "sum", "int", "float"):
        yield "frozen value", str(rng.choice((1, 2, 10)))


def faults_of(module: Module, executed: set[int], rng: Random) -> dict[str, list[Fault]]:
    faults: dict[str, list[Fault]] = {}
    for node in ast.walk(module.tree):
        if isinstance(node, (ast.expr, ast.stmt)) and node.lineno == node.end_lineno and node.lineno in executed:
            line = module.lines[node.lineno - 1].encode()
            for kind, code in changes(module, node, rng):
                text = (line[: node.col_offset] + code.encode() + line[node.end_col_offset :]).decode(errors="replace")
                faults.setdefault(kind, []).append(Fault(kind, node.lineno, text))
    return faults


def passes(subject: Subject, case: Case, patch: Files) -> bool:
    run = subject.lab.run_small(Experiment(case, patch=patch), 1 + 3 * subject.tiny.run.cpu)
    return outcome_of(subject, subject.judged(run)) == "passed"


def small_cases(subject: Subject) -> list[Case]:
    probes = [probe.case for probe in subject.task.probes() if probe.asked]
    return [subject.tiny.case, *probes, *map(subject.task.small_case, SCREENING)]


def correct_program(session: Session, assignment: str, slowest: float = math.inf) -> Subject | None:
    try:
        subject = session.subject(assignment)
    except NotChecked:
        return None
    module = subject.project.module(subject.entry)
    is_right = all(trial.produced and trial.verdict.quality == "right" for trial in subject.required)
    if module is None or module.python2 or subject.slow or not is_right:
        return None
    if sum(trial.run.cpu for trial in subject.required) > slowest:
        return None
    return subject if all(passes(subject, case, {}) for case in small_cases(subject)) else None


def plant(subject: Subject, rng: Random, kinds: tuple[str, ...], drawn: set[bytes]) -> tuple[Fault, bytes] | None:
    """Draw a kind and then a place. Return None if that fault changes no behaviour, or was `drawn` before."""
    module = subject.project.module(subject.entry)
    traced = subject.lab.run_small(Experiment(subject.tiny.case, instruments=("trail",)), 30)
    faults = faults_of(module, set(traced.readings["trail"]["lines"][subject.entry]), rng)
    fault = rng.choice(faults[rng.choice([kind for kind in kinds if kind in faults])])
    source = saved(subject.project.files[subject.entry], module, {range(fault.line - 1, fault.line): [fault.text]})
    if source in drawn:
        return None
    drawn.add(source)
    is_harmless = all(passes(subject, case, {subject.entry: source}) for case in small_cases(subject))
    return None if is_harmless else (fault, source)


def measure(session: Session, original: Subject, fault: Fault, source: bytes, timed: bool = False) -> Outcome:
    blob = Blob(hashlib.sha1(b"blob %d\0%b" % (len(source), source)).hexdigest(), len(source), lambda: source)
    files = Snapshot({**session.opened.files.blobs, original.entry: blob})
    same_entry = {original.assignment: Correction(entry=original.entry)}  # or a working file beside it is chosen
    faulty = Session(replace(session.opened, files=files), replace(session.request, corrections=same_entry))
    try:
        with noted_candidates() as candidates:
            subject, diagnosis, cpu = diagnosed(faulty, original.assignment)
    except NotChecked:
        return Outcome(fault, False, False, False, 0)
    causes = [finding for finding in subject.findings.values() if finding.rule == "located-fault"]
    failures = [f for f in subject.findings.values() if f.basis == "proven" and f.scope != "extra" and f.line]
    # Only the first finding's own place counts, so naming many places gains nothing.
    lead = next(iter([cause for cause in causes if cause.scope != "extra"] or causes or failures), None)
    located = lead is not None and (lead.path, lead.line) == (original.entry, fault.line)
    further = (original.task.small_case(seed) for seed in FURTHER) if diagnosis.patch else ()
    differs = any(not passes(original, case, diagnosis.patch) and passes(original, case, {}) for case in further)
    print(f"  line {fault.line} ({fault.kind}): {fault.text.strip()[:90]}")
    print(f"    at {lead and lead.line}, {len(diagnosis.causes)} verified, differs {differs}, {cpu:.1f} s", flush=True)
    ratio = speed_up(faulty, original.assignment, candidates) if timed and candidates else None
    return Outcome(fault, located, bool(diagnosis.patch), differs, cpu, ratio)


def speed_up(session: Session, assignment: str, candidates: list[Experiment]) -> float:
    """Return how many of a search's runs cost as much as one of them run cold, all processes counted."""
    lab, sample = session.labs[assignment], Random(0).sample(candidates, min(len(candidates), _TIMED_RUNS))
    times = []
    for run, rounds in ((lab.run_small, 4), (lab.run, 1)):
        run(replace(sample[0], repeat=time.time_ns()), 30)  # the warm interpreter starts once for a whole search
        started = cpu_seconds()
        for experiment in sample * rounds:
            run(replace(experiment, repeat=time.time_ns()), 30)  # which no cache knows
        times.append((cpu_seconds() - started) / rounds / len(sample))
    lab.warm.close()
    print(f"    a candidate takes {1000 * times[0]:.0f} ms, and a cold run {1000 * times[1]:.0f} ms", flush=True)
    return times[1] / times[0]


@contextmanager
def noted_candidates() -> Iterator[list[Experiment]]:
    """Collect the first run of each patch, unless it had to be stopped."""
    noted, seen, run_small = [], set(), ProgramLab.run_small

    def noting(lab: ProgramLab, experiment: Experiment, cpu_limit: float) -> Run:
        run = run_small(lab, experiment, cpu_limit)
        patch = tuple(experiment.patch.values())
        if patch and patch not in seen and run.ending != "timed-out":
            noted.append(experiment)
        seen.add(patch)
        return run

    with mock.patch.object(ProgramLab, "run_small", noting):
        yield noted


def report(title: str, outcomes: list[Outcome]) -> None:
    if outcomes:
        located, patched, differing = (
            sum(getattr(o, part) for o in outcomes) for part in ("located", "patched", "differs")
        )
        cpu = statistics.median(outcome.cpu for outcome in outcomes)
        print(
            f"{title}: {len(outcomes)} faults, {located} at the right line, {patched} with a verified patch, ", end=""
        )
        print(f"{differing} of those wrong on further inputs; median {cpu:.1f} CPU s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("repositories", nargs="+", help="a folder, or FOLDER:A1 for one of its assignments")
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--faults", type=int, default=200, help="how many that change behaviour")
    parser.add_argument("--slowest", type=float, default=6, help="CPU seconds that a program's required cases may take")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    programs, outcomes, drawn, rng = [], [], set(), Random(args.seed)
    with ExitStack() as stack:
        for folder, _, only in (repository.partition(":") for repository in args.repositories):
            for assignment in [only] if only else ["A1", "A2", "A3"]:
                request = Request.build(data=args.data, only=[assignment], budget=0)
                session = stack.enter_context(open_session(folder, request))
                if subject := correct_program(session, assignment, args.slowest):
                    print(f"{Path(folder).name} {assignment} is correct")
                    # A planted endless loop would otherwise use up the course's whole limit.
                    limit = round(5 + 5 * max(trial.run.cpu for trial in subject.required))
                    limits = request.course.limits.model_copy(update={"case_cpu": limit, "probe_cpu": 3})
                    course, timings = request.course.model_copy(update={"limits": limits}), Timing(limit, limit, limit)
                    session.request = replace(request, course=course, timings={assignment: timings})
                    programs.append((session, subject))
        misses = 0  # a program whose faults have run out passes its turn on
        while programs and len(outcomes) < args.faults and misses < _MOST_MISSES * len(programs):
            session, subject = programs[(len(outcomes) + misses // _MOST_MISSES) % len(programs)]
            misses += 1
            kinds = COVERED if (len(outcomes) + 1) % _UNFORESEEN_EVERY else UNFORESEEN
            if planted := plant(subject, rng, kinds, drawn):
                misses = 0
                print(f"{session.opened.record.name} {subject.assignment}")
                outcomes.append(measure(session, subject, *planted, timed=len(outcomes) < len(programs)))
    report("all", outcomes)
    report("kinds that the catalogue covers", [outcome for outcome in outcomes if outcome.fault.kind in COVERED])
    report("other kinds", [outcome for outcome in outcomes if outcome.fault.kind in UNFORESEEN])
    for kind in (*COVERED, *UNFORESEEN):
        report(f"  {kind}", [outcome for outcome in outcomes if outcome.fault.kind == kind])
    if ratios := [outcome.speed_up for outcome in outcomes if outcome.speed_up]:
        print(f"a cold run costs {statistics.median(ratios):.1f} candidates at the median of {len(ratios)} programs")


if __name__ == "__main__":
    main()
