"""How often a one-line fault, planted in a correct program, gets the right line and a verified patch.

    python benchmarks/planted_faults.py --data DIR [--faults 200] [--seed S] [--lost-every N] REPOSITORY[:A1]...

A program is correct if it passes its required cases, the probes that the handout covers and 50 generated inputs. A
fault counts if the program then fails one of the small ones, and none is planted twice. Faults are of two groups, which
are reported apart: one token is another of its sort, or code is lost or frozen. A fault leaves no trace, such as a
`pass`. For a lost statement, the lines on either side of the gap are the right ones.
"""

import argparse
import ast
import hashlib
import math
import statistics
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from string import ascii_lowercase

from diagnosing import diagnosed

from auditor.intake.snapshot import Blob, Snapshot
from auditor.pipeline.request import Correction, Request
from auditor.pipeline.session import Session, open_session
from reference_impls.common.task import Case, Files
from rules.experiments.probing import outcome_of
from rules.lab import Experiment, NotChecked
from rules.repair.saving import saved
from rules.source.module import Module
from rules.source.scopes import Variable
from rules.subject import Subject, Timing

SWAPPED = ("comparison", "arithmetic", "constant", "variable", "logic", "function")
LOST = ("lost statement", "frozen value", "wrong text", "lost call", "lost condition")
SCREENING, FURTHER = range(50), range(60_000, 60_100)
_MOST_MISSES = 50
OPERATORS = {ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Div, ast.Div: ast.Mult, ast.BitOr: ast.BitAnd}
COMPARISONS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.Eq, ast.NotEq)
CONVERSIONS = ("sorted", "set", "abs", "list", "tuple", "frozenset", "str")
FUNCTIONS = {"min": "max", "max": "min", "any": "all", "all": "any", "issubset": "issuperset", "append": "extend"}


@dataclass(frozen=True)
class Fault:
    kind: str
    line: int
    text: str  # the line with the fault in it, or the one that is lost
    right_lines: tuple[int, ...]  # of the faulty program


@dataclass(frozen=True)
class Outcome:
    fault: Fault
    located: bool
    patched: bool
    differs: bool
    cpu: float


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
    is_text = isinstance(node, ast.Constant) and not isinstance(module.parent(node), ast.JoinedStr)
    if is_text and isinstance(node.value, str) and 0 < len(node.value) < 12:
        at = rng.randrange(len(node.value))
        other = rng.choice(ascii_lowercase if node.value[at].isalnum() else " ,;:-_")
        yield "wrong text", repr(node.value[:at] + other + node.value[at + 1 :])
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


def losses(module: Module, node: ast.AST, rng: Random) -> Iterator[tuple[str, str]]:
    """Yield the kinds of fault that take code away from a node, each with what is left."""
    parent = module.parent(node)
    if isinstance(node, (ast.AugAssign, ast.Expr)) and module.lines[node.lineno - 1][: node.col_offset].isspace():
        block = next(each for part in ("body", "orelse", "finalbody") if node in (each := getattr(parent, part, [])))
        if len(block) > 1:
            yield "lost statement", ""
    if isinstance(node, ast.BoolOp):
        yield "lost condition", ast.unparse(rng.choice(node.values))
    if isinstance(node, ast.Call) and getattr(node.func, "id", "") in CONVERSIONS and len(node.args) == 1:
        yield "lost call", ast.unparse(node.args[0])
    if isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("len", "sum", "int", "float"):
        yield "frozen value", str(rng.choice((1, 2, 10)))


def faults_of(module: Module, executed: set[int], rng: Random) -> dict[str, list[Fault]]:
    faults: dict[str, list[Fault]] = {}
    for node in ast.walk(module.tree):
        if isinstance(node, (ast.expr, ast.stmt)) and node.lineno == node.end_lineno and node.lineno in executed:
            line = module.lines[node.lineno - 1].encode()
            for kind, code in (*changes(module, node, rng), *losses(module, node, rng)):
                text = (line[: node.col_offset] + code.encode() + line[node.end_col_offset :]).decode(errors="replace")
                if code:
                    fault = Fault(kind, node.lineno, text, (node.lineno,))
                else:
                    fault = Fault(kind, node.lineno, line.decode(errors="replace"), around_gap(module, node.lineno))
                faults.setdefault(kind, []).append(fault)
    return faults


def around_gap(module: Module, lost: int) -> tuple[int, ...]:
    """Return the nearest lines of code before and after one, as they are numbered once it is gone."""
    written = [number for number, line in enumerate(module.lines, 1) if line.strip()[:1] not in ("", "#")]
    return (*[each for each in written if each < lost][-1:], *[each - 1 for each in written if each > lost][:1])


def with_fault(data: bytes, module: Module, fault: Fault) -> bytes:
    if fault.kind == "lost statement":  # the line before it stays in the range, which may not be empty
        return saved(data, module, {range(fault.line - 2, fault.line): [module.lines[fault.line - 2]]})
    return saved(data, module, {range(fault.line - 1, fault.line): [fault.text]})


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
    source = with_fault(subject.project.files[subject.entry], module, fault)
    if source in drawn:
        return None
    drawn.add(source)
    is_harmless = all(passes(subject, case, {subject.entry: source}) for case in small_cases(subject))
    return None if is_harmless else (fault, source)


def measure(session: Session, original: Subject, fault: Fault, source: bytes) -> Outcome:
    blob = Blob(hashlib.sha1(b"blob %d\0%b" % (len(source), source)).hexdigest(), len(source), lambda: source)
    files = Snapshot({**session.opened.files.blobs, original.entry: blob})
    same_entry = {original.assignment: Correction(entry=original.entry)}  # or a working file beside it is chosen
    faulty = Session(replace(session.opened, files=files), replace(session.request, corrections=same_entry))
    try:
        subject, diagnosis, cpu = diagnosed(faulty, original.assignment)
    except NotChecked:
        return Outcome(fault, False, False, False, 0)
    found = subject.findings.values()
    causes = [f for rule in ("located-fault", "wrong-step") for f in found if f.rule == rule and f.line]
    failures = [f for f in subject.findings.values() if f.basis == "proven" and f.scope != "extra" and f.line]
    # Only the first finding's own place counts, so naming many places gains nothing.
    lead = next(iter([cause for cause in causes if cause.scope != "extra"] or causes or failures), None)
    located = lead is not None and lead.path == original.entry and lead.line in fault.right_lines
    further = (original.task.small_case(seed) for seed in FURTHER) if diagnosis.patch else ()
    differs = any(not passes(original, case, diagnosis.patch) and passes(original, case, {}) for case in further)
    print(f"  line {fault.line} ({fault.kind}): {fault.text.strip()[:90]}")
    print(f"    at {lead and lead.line}, {len(diagnosis.causes)} verified, differs {differs}, {cpu:.1f} s", flush=True)
    for cause in diagnosis.causes:
        print(*(f"      {line[0]} {line[1:].strip()}" for line in cause.fix.diff.split("\n")[3:] if line[:1] == "+"))
    return Outcome(fault, located, bool(diagnosis.patch), differs, cpu)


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
    parser.add_argument("--lost-every", type=int, default=2, help="every so many faults, one is of the second group")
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
            kinds = SWAPPED if (len(outcomes) + 1) % args.lost_every else LOST
            if planted := plant(subject, rng, kinds, drawn):
                misses = 0
                print(f"{session.opened.record.name} {subject.assignment}")
                outcomes.append(measure(session, subject, *planted))
    report("all", outcomes)
    report("a token is another", [outcome for outcome in outcomes if outcome.fault.kind in SWAPPED])
    report("code is lost or frozen", [outcome for outcome in outcomes if outcome.fault.kind in LOST])
    for kind in (*SWAPPED, *LOST):
        report(f"  {kind}", [outcome for outcome in outcomes if outcome.fault.kind == kind])


if __name__ == "__main__":
    main()
