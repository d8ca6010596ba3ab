"""From failing inputs to the best patch that can be validated."""

from dataclasses import dataclass

from rules.diagnosis.edits import Chain
from rules.diagnosis.examples import Examples
from rules.diagnosis.runner import Runner
from rules.diagnosis.search import Branch, Search
from rules.diagnosis.validation import Validated, Validator

_SEARCH_WORK = 1000
_EXTRA_WORK, _MOST_EXTRAS = 80, 2
_HEAVIEST = 60  # the work of one run, beyond which a hundred of them cost too much
_HEAVIEST_FOR_EXTRAS, _LARGEST_FOR_EXTRAS = 6, 200 << 10  # an input that nobody asked for gets a patch if that is cheap
_MOST_PARTIALS = 3


@dataclass(frozen=True)
class Repair:
    """`searched` says whether edits were tried at all. `lead` is a chain that helped, though it was not validated."""

    validated: Validated | None = None
    searched: bool = False
    lead: Chain = ()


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
            return _partial(validator, search.helpful)
    longer = _with_extras(runner, examples, chain or ())
    if longer != chain:
        validator.accept(longer)
    return Repair(validator.accepted, searched=bool(chain or longer))


def _partial(validator: Validator, helpful: list[Branch]) -> Repair:
    """Of the chains that help, validate the best. A named one goes before one that merely cures as much."""
    ranked = sorted(helpful, key=lambda b: (sum(not e.kind.named for e in b.chain), -b.cured, len(b.chain), -b.gain))
    for branch in ranked[:_MOST_PARTIALS]:
        if validated := validator.partial(branch.chain):
            return Repair(validated, searched=True)
    lead = max(helpful, key=lambda branch: (-len(branch.chain), branch.gain), default=None)
    return Repair(searched=True, lead=lead.chain if lead and lead.gain >= 0.5 else ())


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
