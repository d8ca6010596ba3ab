"""Who suggests patches. A proposer sees only the known inputs, which are all public, and verifies nothing itself.

Each yields its likeliest patch first, and is asked for the next one only if the last was refused.
"""

from collections.abc import Iterator

from reference_impls.common.errors import InputError
from rules.repair.candidates import rule_edits
from rules.repair.diffs import MOST_LINES, WITHHELD, apply_diff, changed_lines
from rules.repair.edits import Chain
from rules.repair.examples import Examples
from rules.repair.patch import Origin, Patch, whole_patch
from rules.repair.runner import Runner
from rules.repair.search import Search
from rules.subject import Subject

_SEARCH_WORK, _EXTRA_WORK = 6000, 80
_FIRST_RUNS = 100
_MOST_EXTRAS, _MOST_PARTIALS = 2, 3
_HEAVIEST_FOR_EXTRAS, _LARGEST_FOR_EXTRAS = 6, 200 << 10  # an input that nobody asked for gets a patch if that is cheap
_ALWAYS_ALLOWED = 2  # lines that the TA may change. From there to `MOST_LINES`, a third of the program is allowed.


def from_ta(subject: Subject) -> Iterator[Patch]:
    """The patch of an override. It must be a mend, since students read it, and a rewrite would hand out a solution.

    Raises `InputError` if the diff does not apply or is too large.
    """
    if subject.supplied_patch.startswith(WITHHELD):
        raise InputError(f"학생이 보게 되므로 패치는 {MOST_LINES}줄까지만 받는다. 이 패치는 저장하지도 쓰지도 않았다.")
    reason = "조교가 찾은 원인으로, 이 줄을 패치대로 고치면 결과가 맞는다."
    sources = {path: subject.project.files[path] for path in subject.sources}
    files, lines = apply_diff(sources, subject.supplied_patch)
    patch = whole_patch(subject.project, files, next(iter(lines.values())), "ta", reason)
    written = sum(bool(line.strip()) for data in sources.values() for line in data.splitlines())
    allowed = max(_ALWAYS_ALLOWED, min(MOST_LINES, written // 3))
    if patch.size > allowed:
        raise InputError(f"패치가 {patch.size}줄을 바꾸어서 쓰지 않았다. 이 프로그램에는 {allowed}줄까지만 받는다.")
    yield patch


def from_rules(runner: Runner, examples: Examples) -> Iterator[Patch]:
    """A static rule's own fix, where it alone makes every known input pass. The search also tries it in chains."""
    failing = runner.failing(examples.known)
    for edit in rule_edits(runner):
        if all(runner.passes(each, (edit,), short_limit=True) for each in (*failing, *examples.known)):
            yield patch_of(runner, (edit,), "rule")


def from_first_edits(search: Search) -> Iterator[Patch]:
    """The likeliest edits alone. They are smaller than what a donor lends, and an idiom has a reason besides."""
    for chain in search.chains(min(_FIRST_RUNS * search.runner.weight(), _SEARCH_WORK / 3)):
        yield patch_of(search.runner, chain)


def from_search(search: Search) -> Iterator[Patch]:
    """Idioms and general edits: first the chains that mend everything, then the best of those that mend a part."""
    for chain in search.chains(_SEARCH_WORK):
        yield patch_of(search.runner, chain)
    # A chain of idioms goes before one that merely cures as much.
    curing = [branch for branch in search.helpful if branch.cured]
    curing.sort(key=lambda b: (sum(not edit.kind.named for edit in b.chain), -b.cured, len(b.chain), -b.gain))
    for branch in curing[:_MOST_PARTIALS]:
        yield patch_of(search.runner, branch.chain)


def for_extras(runner: Runner, examples: Examples, base: Chain) -> Iterator[Patch]:
    """`base` with idioms for failures that the handout does not cover.

    Generated inputs never hold these cases, so they could not expose a general edit that passes by luck.
    """
    chain = base
    size = sum(trial.case.size for trial in runner.subject.required)
    if runner.weight() > _HEAVIEST_FOR_EXTRAS or size > _LARGEST_FOR_EXTRAS:
        return
    shown = [trial.case for trials in examples.shown_by.values() for trial in trials]
    for extra in runner.failing([extra for extra in examples.extras if extra.case in shown], chain)[:_MOST_EXTRAS]:
        if not runner.passes(extra, chain):
            passing = [other for other in examples.extras if runner.passes(other, chain)]
            search = Search(runner, [extra, *passing, *examples.known], base=chain, named_only=True, longest=1)
            chain = next(search.chains(_EXTRA_WORK), chain)
    if chain != base:
        yield patch_of(runner, chain)


def patch_of(runner: Runner, chain: Chain, origin: Origin = "search") -> Patch:
    files = runner.patch(chain)
    return Patch(chain, files, changed_lines(runner.subject.project.files, files), origin)
