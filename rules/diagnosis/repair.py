"""From failing inputs to the best patch that can be validated."""

from dataclasses import dataclass

from rules.diagnosis.edits import Chain, Edit
from rules.diagnosis.examples import Examples
from rules.diagnosis.runner import Runner
from rules.diagnosis.search import Search
from rules.diagnosis.validation import Validated, Validator

_SEARCH_WORK = 2000
_EXTRA_WORK, _MOST_EXTRAS = 80, 2
_HEAVIEST = 60  # the work of one run, beyond which a hundred of them cost too much
_HEAVIEST_FOR_EXTRAS, _LARGEST_FOR_EXTRAS = 6, 200 << 10  # an input that nobody asked for gets a patch if that is cheap
_MOST_PARTIALS, _MOST_LEADS = 3, 4
_TELLING_GAIN = 0.5  # what an unnamed edit must put right to be worth pointing at


@dataclass(frozen=True)
class Repair:
    """`searched` says whether edits were tried at all. `leads` are edits that helped but were not validated."""

    validated: Validated | None = None
    searched: bool = False
    leads: tuple[Edit, ...] = ()


def repair(runner: Runner, examples: Examples) -> Repair:
    """Mend what the handout covers, and then what it does not. A program that passes everything is not searched."""
    if runner.subject.language != "python" or not runner.modules or runner.weight() > _HEAVIEST:
        return Repair()
    validator = Validator(runner, examples)
    chain: Chain | None = ()
    if runner.failing(examples.known):
        search = Search(runner, examples.known, validator.accept)
        chain = search.run(_SEARCH_WORK)
        if chain is None:
            return _partial(validator, search)
    longer = _with_extras(runner, examples, chain or ())
    if longer != chain:
        validator.accept(longer)
    return Repair(validator.accepted, searched=bool(chain or longer))


def _partial(validator: Validator, search: Search) -> Repair:
    """Of the chains that help, validate the best. A named one goes before one that merely cures as much."""
    curing = [branch for branch in search.helpful if branch.cured]
    curing.sort(key=lambda b: (sum(not edit.kind.named for edit in b.chain), -b.cured, len(b.chain), -b.gain))
    chains = dict.fromkeys(search.plainest(branch.chain) for branch in curing[:_MOST_PARTIALS])
    validated = next(filter(None, map(validator.partial, chains)), None)
    single = [b for b in search.helpful if len(b.chain) == 1 and (b.chain[0].kind.named or b.gain >= _TELLING_GAIN)]
    single.sort(key=lambda branch: -branch.gain)
    edits = [*(chain[0] for chain in validator.unsupported if len(chain) == 1), *(branch.chain[0] for branch in single)]
    leads = (edit for edit in edits if not validated or edit not in validated.chain)
    return Repair(validated, searched=True, leads=tuple(leads)[:_MOST_LEADS])


def _with_extras(runner: Runner, examples: Examples, chain: Chain) -> Chain:
    """Generated inputs never hold these cases, so they cannot expose a lucky edit: only named ones are tried."""
    required = sum(len(data) for trial in runner.subject.required for data in trial.case.inputs.values())
    if runner.weight() > _HEAVIEST_FOR_EXTRAS or required > _LARGEST_FOR_EXTRAS:
        return chain
    shown = [trial.case for trials in examples.shown_by.values() for trial in trials]
    for extra in runner.failing([extra for extra in examples.extras if extra.case in shown], chain)[:_MOST_EXTRAS]:
        if not runner.passes(extra, chain):
            passing = [other for other in examples.extras if runner.passes(other, chain)]
            known = [extra, *passing, *examples.known]
            search = Search(runner, known, lambda _: True, base=chain, named_only=True, longest=1)
            chain = search.run(_EXTRA_WORK) or chain
    return chain
