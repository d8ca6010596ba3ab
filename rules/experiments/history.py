"""Runs a small input again under the `history` instrument, and turns what it saw into a `History`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from reference_impls.common.history import RESULT, UNKNOWN, Activation, Fields, History, Step
from rules.lab import Experiment
from rules.subject import Subject, Trial

_WATCHING_CPU = 6.0  # what the instrument's own limits let it add to a run, on a slow machine
_LARGEST_VALUE = 20_000  # items; the instrument copies fewer, but the program could have written to the log
_CALL, _STEP = 0, 1


def watch(subject: Subject, experiment: Experiment) -> tuple[Trial, History] | None:
    """Return a watched run with its history, or None if nothing could be seen."""
    if subject.language != "python":
        return None
    watched = replace(experiment, instruments=(*experiment.instruments, "history"))
    run = subject.lab.run_small(watched, subject.small_limit + _WATCHING_CPU)
    try:
        return subject.judged(replace(run, readings={})), read_history(run.readings["history"])
    except (LookupError, TypeError, ValueError):
        return None


def read_history(summary: Mapping[str, Any]) -> History:
    """Raises `LookupError`, `TypeError` or `ValueError` for a summary that the instrument did not write."""
    values = _values(summary["values"])
    steps: list[Step] = []
    activations: list[Activation] = []
    running: list[tuple[Activation, list[Activation]]] = []  # each with the calls of its unfinished step

    def named(names: Sequence[str], positions: Sequence[int]) -> dict[str, object]:
        return {str(name): values[at] for name, at in zip(names, positions, strict=False) if at >= 0}

    for event, number, *seen in summary["events"]:
        if event == _CALL:
            path, function, line, names = summary["functions"][number]
            activations.append(Activation(str(path), str(function), int(line), named(names, seen[0])))
            if running:
                running[-1][1].append(activations[-1])
            running.append((activations[-1], []))
        elif event == _STEP:
            line, last, kind, computes, filters, reads, writes = summary["statements"][number]
            activation, calls = running[-1]
            read, written = named(reads, seen[0]), named(writes, seen[1])
            step = Step(activation, int(line), int(last), kind, computes, filters, read, written, [*calls])
            while calls:
                calls.pop().caller = step
            activation.steps.append(step)
            steps.append(step)
        else:
            _finish(running.pop()[0], values[max(number, 0)])
    return History(steps, activations, bool(summary["is_complete"]))


def _finish(activation: Activation, result: object) -> None:
    activation.result = result
    for step, following in pairwise(activation.steps):
        step.next_line = following.line
    if activation.steps and result is not None and result is not UNKNOWN and activation.function != "__init__":
        activation.steps[-1].writes[RESULT] = result


def _values(table: Sequence[Any]) -> list[object]:
    values: list[object] = [UNKNOWN]
    sizes = [1]
    for entry in table[1:]:
        is_mapping, *positions = entry if isinstance(entry, list) else (False,)
        items, size = [values[at] for at in positions], 1 + sum(sizes[at] for at in positions)
        if size > _LARGEST_VALUE or isinstance(entry, dict):
            raise ValueError("no value that the instrument copies")
        if isinstance(entry, list):
            entry = Fields(zip(items[::2], items[1::2], strict=True)) if is_mapping else tuple(items)
        values.append(entry)
        sizes.append(size)
    return values
