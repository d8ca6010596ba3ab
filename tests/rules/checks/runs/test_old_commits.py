"""How the output of an older commit is judged."""

from dataclasses import dataclass
from types import SimpleNamespace

import pytest

from reference_impls.common.task import Verdict
from rules.experiments.symptom import Symptom, failing
from rules.subject import Trial


@dataclass
class Experiment:
    case: str = "edge"
    commit: str | None = None
    patch: object = None


def run_writing(text):
    return SimpleNamespace(experiment=Experiment(), outputs={"out.txt": text}, cpu=0.1, ok=True, ending="ok")


@pytest.mark.parametrize(("old_output", "was_failing"), [(b"1", True), (b"2", False)])
def test_only_another_output_may_follow_another_convention(old_output, was_failing):
    now = run_writing(b"1")
    subject = SimpleNamespace(
        lab=SimpleNamespace(spend=lambda *_: run_writing(old_output)),
        task=SimpleNamespace(judge=lambda *_: Verdict("right", "", {}), metric="score", metric_label="점수"),
        judged=lambda run: Trial(run, Verdict("wrong", "", {})),
        tiny=SimpleNamespace(run=now),
    )
    assert Symptom(subject, (now,), failing).look(commit="old").present is was_failing
