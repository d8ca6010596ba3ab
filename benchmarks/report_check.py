"""Check saved reports, as files, against their records and the submissions.

    python benchmarks/report_check.py AUDITS CLONES [--replay 8] [--remark 4] [--longest 2] [--data DIR] [--course FILE]

AUDITS/NAME is the report on the git repository CLONES/NAME. Every number must agree with the record, every link must
lead somewhere, every replay command must name runs in the bundle, and the patches must apply in the order of the page.
A seeded sample of the replay commands is run, and a sample of the patched programs is marked again. Both are drawn from
those that took less than `--longest` CPU seconds.
"""

import argparse
import contextlib
import html
import io
import json
import os
import random
import re
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from auditor import api
from auditor.replay.repeat import Bundle
from reference_impls.common.errors import InputError
from reports.record.model import AssignmentResult, Audit, load_audit
from reports.student import series
from reports.student.issues import Review

_NUMBER = r"\d(?:[\d,]*\d)?(?:\.\d+)?"
_FORECAST = re.compile(rf"(\S+) ({_NUMBER})점 → (약 )?({_NUMBER})점(\()?")
_PRICE = re.compile(rf"[·(] ?감점 ({_NUMBER})점")
_LISTING = re.compile(r"(?ms)^(`{3,})(\w*)\n(.*?)^\1$")


def _value(text: str) -> float:
    return float(text.replace(",", "").replace("−", "-"))


def _prose(folder: Path) -> str:
    """Return the report without its listings, its links' targets and Markdown's escapes."""
    text = (folder / "report.md").read_text("utf-8")
    return re.sub(r"\]\([^)]*\)|\\", "", _LISTING.sub("", text))


def wrong_numbers(folder: Path, audit: Audit) -> Iterator[str]:
    """Marks, prices and counts are worked out again from the record. Any other number must stand in it."""
    text = _prose(folder)
    totals = re.findall(rf"(?:종합 \*\*\S+ ·|총점) ({_NUMBER})점", text)
    if set(map(_value, totals)) != {audit.score} - {None} or (audit.grade and f"종합 **{audit.grade} " not in text):
        yield "the total is not the record's"
    sections = {part.split()[0]: part for part in text.split("\n## ")}
    for result in audit.assignments:
        own = sections.get(result.id, "")
        row = "".join(re.findall(rf"(?m)^\| {re.escape(result.id)} .*", sections["총평"]))
        yield from (f"{result.id}: {problem}" for problem in _wrong_assignment(own, row, result))
        # Another assignment's figure is as wrong here as an invented one.
        findings = [finding for finding in audit.findings if finding.assignment == result.id]
        part = audit.model_copy(update={"assignments": [result], "findings": findings, "skipped": []})
        yield from _unknown_numbers(f"{own}\n{row}", part)
    yield from _wrong_sums(text, sections["총평"], audit)
    yield from _wrong_counts(folder, sections["총평"])
    yield from _unknown_numbers(text, audit)
    yield from _unknown_places(text, audit)
    yield from _other_files(folder, text, audit)


def _wrong_assignment(section: str, row: str, result: AssignmentResult) -> Iterator[str]:
    """Check an assignment's section, which a missing program may lack, and its row in the table of verdicts."""
    on_cards = sum(map(_value, _PRICE.findall(section)))
    carded = (c for c in result.charges if c.finding or c.kind in ("share", "level", "shortfall"))
    if abs(on_cards - sum(charge.points for charge in carded)) > 0.02:
        yield f"the cards charge {on_cards}, which is not what the ledger does"
    marks = [(grade, _value(score)) for grade, score in re.findall(rf"\((\S+) · ({_NUMBER})점\)\n", section)]
    if result.score is not None and (
        (section and marks != [(result.grade, result.score)]) or f"| {result.grade} |" not in row
    ):
        yield "the mark is not the record's"
    cases = [one for one in result.observations if one.kind in ("course", "hidden") and one.verdict != "unknown"]
    probes = [probe.outcome for probe in result.probes if probe.outcome != "not-checked"]
    counts = {
        r"필수 케이스 (\d+)개(?: 중 (\d+)개를|를 모두) 통과했다": (len(cases), sum(not one.failed for one in cases)),
        r"경계 입력은? (\d+)가지(?: 중 (\d+)가지를|를 모두|는) 통과": (len(probes), probes.count("passed")),
    }
    for pattern, true in counts.items():
        if true[0] and any(
            (int(tried), int(passed or tried)) != true for tried, passed in re.findall(pattern, section + row)
        ):
            yield "the cases or the probes are miscounted"
    serious = len(re.findall(r"(?m)^(?:### |- \**)\[(?:치명적|중대)\]", section))
    if any(int(more) >= serious for more in re.findall(r"큰 문제가 (\d+)건 더", row)):
        yield "the serious cards are miscounted"
    for count, notes in re.findall(r"(?s)<summary>참고 (\d+)건(.*?)</details>", section):
        if int(count) != notes.count("\n- "):
            yield "the notes are miscounted"


def _wrong_sums(text: str, summary: str, audit: Audit) -> Iterator[str]:
    scores = {result.id: result.score for result in audit.assignments}
    lines = re.findall(rf"(?m)^- \*\*(\S+) ({_NUMBER})점:\*\* (.*)", text)
    if [name for name, _, _ in lines] != [name for name, score in scores.items() if score is not None]:
        yield "a score has no line of deductions"
    for name, score, listed in lines:
        lost = sum(map(_value, re.findall(rf" ([−+]{_NUMBER})(?=,|\.)", listed)))
        if _value(score) != scores[name] or abs(100 + lost - _value(score)) > 0.02:
            yield f"{name}: the deductions do not give the score"
    prices = set(map(_value, _PRICE.findall(text.partition("\n## 지금 손본다면")[0])))
    prices |= {charge.points for result in audit.assignments for charge in result.charges}
    if not {_value(n) for n in re.findall(rf"감점 ({_NUMBER})점", summary)} <= prices:
        yield "the first screen names a price that no card has"
    steps = re.findall(rf"(?m)^\d\. \*\*(?!.* 외 \d+곳).*?\(감점 ({_NUMBER})점\)", text)
    if not set(map(_value, steps)) <= prices:
        yield "a step names a price that no card has"
    if any(_value(before) != scores[name] for name, before, *_ in _FORECAST.findall(summary)):
        yield "a forecast does not start from the score"


def _wrong_counts(folder: Path, summary: str) -> Iterator[str]:
    page = (folder / "report.html").read_text("utf-8")
    tones = Counter(re.findall(r'class="card (?:brief )?(\w+)"', page))
    for tone, name in (("critical", "치명적"), ("major", "중대"), ("minor", "경미")):
        if tones[tone] != int(next(iter(re.findall(rf"{name} (\d+)건[,이]", summary)), 0)):
            yield f"the {tone} cards are miscounted"
    for count in re.findall(r"패치 (\d+)개", summary):
        if int(count) != len(page_patches(folder)):
            yield "the patches are miscounted"


def _unknown_numbers(text: str, audit: Audit) -> Iterator[str]:
    """Look up what is left once sums, counts of entries and the numbers of a list are taken out."""
    rest = re.sub(
        rf"(?m){_NUMBER}(?:점|건|곳|가지)|[−+]{_NUMBER}|(?:케이스|패치) \d+개(?: 중 \d+개)?|^\d+\. ", "", text
    )
    known = {
        _value(n) for n in re.findall(_NUMBER, re.sub(r"\\[nt]|(?<=\d), ?(?=\d{1,2}\b)", " ", audit.model_dump_json()))
    }
    known |= {round(value, digits) for value in known for digits in (2, 4)}
    for number in {n for n in re.findall(_NUMBER, re.sub(r"`[^`]*`", "", rest)) if _value(n) not in known}:
        yield f"{number} is not in the record"


def _unknown_places(text: str, audit: Audit) -> Iterator[str]:
    known = {f"{place.path}:{place.line}" for finding in audit.findings for place in (finding, *finding.related)}
    for place in set(re.findall(r"`([^`\s]+\.\w+:\d+)`(?!\n\n\n)", text)):  # a listing's caption may be any line
        if not any(other.endswith(place) for other in known):
            yield f"{place} is not in the record"


def _other_files(folder: Path, text: str, audit: Audit) -> Iterator[str]:
    """The page must have the Markdown's numbers, and the appendix and results.json the record's marks."""
    report, appendix = (_page_text(folder / name) for name in ("report.html", "appendix.html"))
    on_page = set(re.findall(_NUMBER, report))
    for number in set(re.findall(_NUMBER, re.sub(r"(?m)^\d+\. |`[^`\n]*`\n\n\n", "", text))) - on_page:
        yield f"{number} is not on the page"
    scores = {result.id: result.score for result in audit.assignments}
    if any(scores[name] != _value(score) for name, score in re.findall(rf"(\S+): 100점 → ({_NUMBER})점", appendix)):
        yield "the appendix's ledger does not give the score"
    if (
        audit.score is not None
        and abs(json.loads((folder / "results.json").read_bytes())["score"] - audit.score) > 0.011
    ):
        yield "results.json has another score"


def _page_text(path: Path) -> str:
    return html.unescape(re.sub(r"<[^>]*>", " ", path.read_text("utf-8").partition("<body>")[2]))


def broken_links(folder: Path) -> Iterator[str]:
    pages = {name: (folder / name).read_text("utf-8") for name in ("report.html", "appendix.html")}
    links = [(name, link) for name, page in pages.items() for link in re.findall(r'<a [^>]*href="([^"]*)"', page)]
    markdown = re.sub(r"`[^`]*`", "", _LISTING.sub("", (folder / "report.md").read_text("utf-8")))
    links += [("report.md", link) for link in re.findall(r"(?<!\\)\]\(([^)]*)\)", markdown)]
    for name, link in links:
        path, _, anchor = map(unquote, html.unescape(link).partition("#"))
        exists = link.startswith("data:") or (folder / (path or name)).is_file()
        if not exists or (anchor and f'id="{html.escape(anchor)}"' not in pages[path or name]):
            yield f"{name} links to {link}"


def replay_costs(folder: Path, audit: Audit) -> dict[str, float]:
    """Return the recorded CPU seconds of each replay command. One whose runs are not in the bundle raises."""
    names = re.findall(r">auditor replay \. ([^<]+)<", (folder / "appendix.html").read_text("utf-8"))
    evidence, bundle = {finding.id: finding.evidence for finding in audit.findings}, Bundle(folder) if names else None
    return {name: sum(bundle.recorded(e.run, None).expected.cpu for e in evidence[name]) for name in names if bundle}


def page_patches(folder: Path) -> list[Path]:
    """Return the patch files in the order in which the report links to them."""
    names = re.findall(r"\]\((patches/[^)]+)\)", (folder / "report.md").read_text("utf-8"))
    return [folder.resolve() / name for name in dict.fromkeys(names)]


def _git(tree: Path, *words: object, date: str = "") -> str:
    identity = ("-c", "user.name=check", "-c", "user.email=check@example.org")
    dated = os.environ | {"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date}
    command = ["git", *identity, "-C", str(tree), *map(str, words)]
    return subprocess.run(command, check=True, capture_output=True, text=True, env=dated).stdout.strip()


def failing_patches(folder: Path, clone: Path, audit: Audit) -> Iterator[str]:
    """The patches must apply one after another, and leave the files that `all.patch` leaves."""
    patches, whole = page_patches(folder), folder.resolve() / "all.patch"
    if set(patches) != set(folder.resolve().glob("patches/*")):
        yield "the page does not link to every patch file"
    if not patches:
        return
    saved = "".join(patch.read_bytes().decode(errors="replace") for patch in patches if patch.is_file()).splitlines()
    for _, language, listing in _LISTING.findall((folder / "report.md").read_text("utf-8")):
        if language == "diff" and not set(listing.splitlines()) <= set(saved):
            yield "a diff on the page is not that of a patch file"
    trees = []
    for files in (patches, [whole]):
        with tempfile.TemporaryDirectory() as scratch:
            _git(Path(scratch), "clone", "-q", "--shared", "--no-checkout", clone.resolve(), ".")
            _git(Path(scratch), "read-tree", audit.submission.commit)
            try:
                for patch in files:
                    _git(Path(scratch), "apply", "--cached", patch)
            except subprocess.CalledProcessError as error:
                yield f"{patch.name} does not apply: {error.stderr.strip()}"
            trees.append(_git(Path(scratch), "write-tree"))
    if len(set(trees)) > 1:
        yield "all.patch is not the patches of the page"


@dataclass(frozen=True)
class Promise:
    """A forecast as it is printed."""

    score: float
    is_rough: bool  # the level and the time may move it
    is_bound: bool  # checks that are still to be made may lower it


def forecasts(folder: Path) -> dict[str, Promise]:
    """Return the promises of a report, by assignment."""
    found = _FORECAST.findall(_prose(folder))
    return {name: Promise(_value(score), bool(rough), bool(bound)) for name, _, rough, score, bound in found}


def keeps_promise(audit: Audit, promise: Promise, marked: AssignmentResult) -> bool:
    """A rough forecast must be exact but for the points of the level and the time. A bound must still be a gain."""
    review, before = Review(audit), audit.result(marked.id)
    if marked.score is None or not before or before.score is None:
        return False
    earned = marked.score
    if promise.is_rough:
        made = series.forecasts(audit, list(review.standing.findings.values()), review.series)
        earned += _measured(marked) - _measured(next(f.after for f in made if f.before.id == marked.id))
    return before.score < earned < promise.score + 0.01 if promise.is_bound else abs(earned - promise.score) < 0.01


def _measured(result: AssignmentResult) -> float:
    timed = {one.id for one in result.observations if one.kind == "time"}
    return sum(c.points for c in result.charges if c.kind in ("level", "shortfall") or timed.intersection(c.observed))


def marked_again(folder: Path, clone: Path, name: str, options: Sequence[str] = ()) -> AssignmentResult:
    """Return an assignment as marked under all.patch, committed on the program's date to keep its libraries."""
    audit = load_audit(folder)
    entry = next(result.entry for result in audit.assignments if result.id == name)
    with tempfile.TemporaryDirectory() as scratch:
        tree, out = Path(scratch, "patched"), Path(scratch, "out")
        _git(Path(scratch), "clone", "-q", clone.resolve(), tree)
        _git(tree, "checkout", "-q", audit.submission.commit)
        _git(tree, "apply", folder.resolve() / "all.patch")
        _git(tree, "commit", "-qam", "Patch", date=_git(tree, "log", "-1", "--format=%aI", "--", f":(literal){entry}"))
        _quietly("audit", str(tree), "--out", str(out), "--only", name, "--marks-only", *options)
        return next(result for result in load_audit(out).assignments if result.id == name)


def _quietly(*words: str) -> int:
    with contextlib.redirect_stdout(io.StringIO()):
        return api.main(list(words))


def problems_of(folder: Path, clone: Path) -> list[str]:
    """Return all that can be found wrong with one report without running a program."""
    audit = load_audit(folder)
    return [*wrong_numbers(folder, audit), *broken_links(folder), *failing_patches(folder, clone, audit)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("audits", type=Path)
    parser.add_argument("clones", type=Path)
    parser.add_argument("--replay", type=int, default=0, help="how many replay commands to run")
    parser.add_argument("--remark", type=int, default=0, help="how many patched programs to mark again")
    parser.add_argument("--longest", type=float, default=2, help="the CPU seconds of the dearest run to sample")
    parser.add_argument("--data")
    parser.add_argument("--course")
    args = parser.parse_args()
    options = [word for key in ("data", "course") if getattr(args, key) for word in (f"--{key}", getattr(args, key))]
    problems, counts, replays, promises = [], Counter[str](), [], []
    for folder in sorted(path.parent for path in args.audits.glob("*/audit.json")):
        audit = load_audit(folder)
        problems += [f"{folder.name}: {problem}" for problem in problems_of(folder, args.clones / folder.name)]
        costs, promised = {}, forecasts(folder)
        try:
            costs = replay_costs(folder, audit)
        except (InputError, KeyError) as error:
            problems.append(f"{folder.name}: a replay command names no run of the bundle: {error}")
        replays += [(folder, name) for name, cost in costs.items() if cost < args.longest]
        quick = (a.id for a in audit.assignments if sum(c.cpu or 0 for c in a.cases if c.required) < args.longest)
        promises += [(folder, name, promised[name]) for name in quick if name in promised]
        counts.update(reports=1, patches=len(page_patches(folder)), replay_commands=len(costs), forecasts=len(promised))
    for folder, name in random.Random(0).sample(replays, min(args.replay, len(replays))):
        counts["replayed"] += 1
        if _quietly("replay", str(folder), name):
            problems.append(f"{folder.name}: {name} does not replay")
    for folder, name, promise in random.Random(0).sample(promises, min(args.remark, len(promises))):
        counts["marked_again"] += 1
        marked = marked_again(folder, args.clones / folder.name, name, options)
        print(f"{folder.name} {name}: {promise}, earned {marked.score}", flush=True)
        if not keeps_promise(load_audit(folder), promise, marked):
            problems.append(f"{folder.name}: {name} earns {marked.score} and not {promise.score}")
    if not counts:
        problems.append(f"{args.audits} holds no report")
    print(*problems, json.dumps({**counts, "problems": len(problems)}), sep="\n")
    return int(bool(problems))


if __name__ == "__main__":
    raise SystemExit(main())
