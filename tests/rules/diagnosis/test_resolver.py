from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from reports.record.model import faults_of
from rules.diagnosis.resolver import resolve, with_causes
from rules.finding import Finding, Link
from tests.support.records import record

A, B, C = (
    Finding(id=name, rule="edge-wrong", title=name, severity="major", basis="proven", observed=(f"A1/probe/{name}",))
    for name in "abc"
)
NAMES = st.sampled_from("abcx")


def families(findings, *links):
    return {fault.findings for fault in resolve(findings, links)}


def test_a_fault_has_its_roots_place_and_all_that_the_root_explains():
    (fault,) = resolve([A, replace(B, path="x.py", line=3), C], [Link("a", "c"), Link("c", "b")])
    assert (fault.id, fault.path, fault.line, fault.findings) == ("b", "x.py", 3, ("b", "a", "c"))
    assert len(fault.observations) == 3


def test_what_a_run_showed_beats_what_a_rule_supposed():
    assert families([replace(A, cause="b"), B, C], Link("a", "c", "cured")) == {("b",), ("c", "a")}
    assert families([replace(A, cause="b"), B, C], Link("a", "c", "same-line")) == {("b", "a"), ("c",)}


def test_a_refuted_link_gives_way_to_the_next():
    assert families([replace(A, cause="b"), B], Link("a", "b", "refuted")) == {("a",), ("b",)}
    assert ("c", "a") in families([replace(A, cause="b"), B, C], Link("a", "b", "refuted"), Link("a", "c", "copy"))


def test_an_earlier_record_gets_its_faults_from_the_causes():
    audit = record([A, replace(B, cause="a")])
    assert not audit.faults and [fault.findings for fault in faults_of(audit)] == [("a", "b")]


@given(st.lists(st.builds(Link, NAMES, NAMES, st.sampled_from(["cured", "declared", "refuted"]))))
def test_any_links_put_each_finding_in_one_fault_which_the_causes_alone_give_again(links):
    faults = resolve([A, B, C], links)
    assert sorted(name for fault in faults for name in fault.findings) == ["a", "b", "c"]
    assert resolve(with_causes([A, B, C], faults)) == faults
