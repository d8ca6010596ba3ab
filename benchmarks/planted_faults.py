"""How often a one-line fault, planted in a correct program, gets the right line and a verified patch.

    python benchmarks/planted_faults.py --data DIR [--faults 200] [--seed S] [--groups NAME...] REPOSITORY[:A1]...

A program is correct if it passes its required cases, the probes that the handout covers and 50 generated inputs. A
fault counts if the program then fails one of the small ones, and none is planted twice. The groups of faults take
turns, and are reported apart: one token is `swapped` for another of its sort, code is `lost` or frozen, or the fault is
of a kind that is `unforeseen`, since no edit was written for it. A fault leaves no trace, such as a `pass`. Where lines
are lost, those on either side of the gap are the right ones.
"""

import argparse
import ast
import hashlib
import math
import statistics
from collections.abc import Iterator, Sequence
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

GROUPS = {
    "swapped": ("comparison", "arithmetic", "constant", "variable", "logic", "function"),
    "lost": ("lost statement", "frozen value", "wrong text", "lost call", "lost condition"),
    "unforeseen": ("lost branch", "exchanged branches", "copied value"),
}
SCREENING, FURTHER = range(50), range(60_000, 60_100)
_MOST_MISSES = 50
OPERATORS = {ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Div, ast.Div: ast.Mult, ast.BitOr: ast.BitAnd}
COMPARISONS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.Eq, ast.NotEq)
CONVERSIONS = ("sorted", "set", "abs", "list", "tuple", "frozenset", "str")
FUNCTIONS = {"min": "max", "max": "min", "any": "all", "all": "any", "issubset": "issuperset", "append": "extend"}


@dataclass(frozen=True)
class Fault:
    kind: str
    lines: range  # those of the correct program that it replaces, counted from 1
    text: str  # that stands in their place
    right_lines: Sequence[int]  # of the faulty program


@dataclass(frozen=True)
class Outcome:
    fault: Fault
    located: bool = False
    misplaced: bool = False  # another line is given as the cause, and not merely as the place of a crash
    patched: bool = False
    differs: bool = False
    cpu: float = 0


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
    if isinstance(node, (ast.AugAssign, ast.Expr)) and can_go(module, node):
        yield "lost statement", ""
    if isinstance(node, ast.BoolOp):
        yield "lost condition", ast.unparse(rng.choice(node.values))
    if isinstance(node, ast.Call) and getattr(node.func, "id", "") in CONVERSIONS and len(node.args) == 1:
        yield "lost call", ast.unparse(node.args[0])
    if isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("len", "sum", "int", "float"):
        yield "frozen value", str(rng.choice((1, 2, 10)))


def unforeseen(module: Module, node: ast.AST, rng: Random) -> Iterator[Fault]:
    """Yield the faults that span a statement or a block."""
    if isinstance(node, ast.If) and not node.orelse and can_go(module, node):
        yield lost(module, "lost branch", lines_of(node))
    if isinstance(node, ast.If) and node.orelse and node.lineno < node.body[0].lineno:
        first, second = (range(block[0].lineno, block[-1].end_lineno + 1) for block in (node.body, node.orelse))
        between = range(first.stop, second.start)
        if between and node.body[0].col_offset == node.orelse[0].col_offset:
            yield lost(module, "lost branch", range(first.stop, second.stop))
            text = "\n".join(module.lines[line - 1] for line in (*second, *between, *first))
            yield Fault("exchanged branches", range(first.start, second.stop), text, lines_of(node))
    if isinstance(node, ast.Assign) and len(lines_of(node)) == 1:
        earlier = [each for each in module.nodes(ast.Assign) if each.lineno < node.lineno]
        values = [each.value for each in earlier if module.function_of(each) is module.function_of(node)]
        if values:
            yield in_line(module, "copied value", node.value, ast.unparse(rng.choice(values[-3:])))


def can_go(module: Module, statement: ast.stmt) -> bool:
    """Say whether a statement has its lines to itself, and its block holds another."""
    blocks = (getattr(module.parent(statement), part, []) for part in ("body", "orelse", "finalbody"))
    starts_line = module.lines[statement.lineno - 1][: statement.col_offset].isspace()
    return starts_line and any(statement in block and len(block) > 1 for block in blocks)


def lines_of(node: ast.AST) -> range:
    return range(node.lineno, node.end_lineno + 1)


def faults_of(module: Module, executed: set[int], rng: Random) -> dict[str, list[Fault]]:
    faults: dict[str, list[Fault]] = {}
    for node in ast.walk(module.tree):
        if isinstance(node, (ast.expr, ast.stmt)) and node.lineno in executed:
            small = [*changes(module, node, rng), *losses(module, node, rng)] if len(lines_of(node)) == 1 else []
            found = [
                in_line(module, kind, node, code) if code else lost(module, kind, lines_of(node))
                for kind, code in small
            ]
            for fault in (*found, *unforeseen(module, node, rng)):
                faults.setdefault(fault.kind, []).append(fault)
    return faults


def in_line(module: Module, kind: str, node: ast.AST, code: str) -> Fault:
    line = module.lines[node.lineno - 1].encode()
    text = (line[: node.col_offset] + code.encode() + line[node.end_col_offset :]).decode(errors="replace")
    return Fault(kind, lines_of(node), text, (node.lineno,))


def lost(module: Module, kind: str, lines: range) -> Fault:
    """The right lines are the nearest lines of code before and after the gap."""
    written = [number for number, line in enumerate(module.lines, 1) if line.strip()[:1] not in ("", "#")]
    before = [each for each in written if each < lines.start]
    after = [each - len(lines) for each in written if each >= lines.stop]
    return Fault(kind, lines, "", (*before[-1:], *after[:1]))


def with_fault(data: bytes, module: Module, fault: Fault) -> bytes:
    start, stop = fault.lines.start - 1, fault.lines.stop - 1
    if not fault.text:  # the line before them stays in the range, which may not be empty
        return saved(data, module, {range(start - 1, stop): [module.lines[start - 1]]})
    return saved(data, module, {range(start, stop): fault.text.split("\n")})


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
    fitting = [kind for kind in kinds if kind in faults]
    if not fitting:
        return None
    fault = rng.choice(faults[rng.choice(fitting)])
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
        return Outcome(fault)
    found = subject.findings.values()
    causes = [f for rule in ("located-fault", "wrong-step") for f in found if f.rule == rule and f.line]
    failures = [f for f in subject.findings.values() if f.basis == "proven" and f.scope != "extra" and f.line]
    # Only the first finding's own place counts, so naming many places gains nothing.
    lead = next(iter([cause for cause in causes if cause.scope != "extra"] or causes or failures), None)
    located = lead is not None and lead.path == original.entry and lead.line in fault.right_lines
    further = (original.task.small_case(seed) for seed in FURTHER) if diagnosis.patch else ()
    differs = any(not passes(original, case, diagnosis.patch) and passes(original, case, {}) for case in further)
    was = original.project.module(original.entry).lines[fault.lines.start - 1]
    print(f"  line {fault.lines.start} ({fault.kind}): {was.strip()[:90]}  =>  {' '.join(fault.text.split())[:90]}")
    print(f"    at {lead and lead.line}, {len(diagnosis.causes)} verified, differs {differs}, {cpu:.1f} s", flush=True)
    for cause in (cause for cause in causes if cause.fix):
        changed = [line for line in cause.fix.diff.split("\n")[3:] if line[:1] in ("+", "-")]
        print(f"      {cause.fix.status}:", *(f"{line[0]} {line[1:].strip()}" for line in changed))
    misplaced = lead in causes and lead.scope != "extra" and not located
    return Outcome(fault, located, misplaced, bool(diagnosis.patch), differs, cpu)


def report(title: str, outcomes: list[Outcome]) -> None:
    if outcomes:
        parts = ("located", "misplaced", "patched", "differs")
        located, misplaced, patched, differing = (sum(getattr(each, part) for each in outcomes) for part in parts)
        cpu = statistics.median(outcome.cpu for outcome in outcomes)
        print(f"{title}: {len(outcomes)} faults, {located} at the right line, {misplaced} at another, ", end="")
        print(f"{patched} with a verified patch, {differing} of those wrong on further inputs; median {cpu:.1f} CPU s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("repositories", nargs="+", help="a folder, or FOLDER:A1 for one of its assignments")
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--faults", type=int, default=200, help="how many that change behaviour")
    parser.add_argument("--slowest", type=float, default=6, help="CPU seconds that a program's required cases may take")
    parser.add_argument("--groups", nargs="+", default=list(GROUPS), choices=GROUPS, help="in the order of their turns")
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
            kinds = GROUPS[args.groups[len(outcomes) % len(args.groups)]]
            if planted := plant(subject, rng, kinds, drawn):
                misses = 0
                print(f"{session.opened.record.name} {subject.assignment}")
                outcomes.append(measure(session, subject, *planted))
    report("all", outcomes)
    for group, kinds in GROUPS.items():
        report(group, [outcome for outcome in outcomes if outcome.fault.kind in kinds])
        for kind in kinds:
            report(f"  {kind}", [outcome for outcome in outcomes if outcome.fault.kind == kind])


if __name__ == "__main__":
    main()
