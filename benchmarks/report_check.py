"""Check saved reports, as files, against their records and the submissions.

    python benchmarks/report_check.py AUDITS CLONES [--replay 8] [--remark 4] [--data DIR] [--course FILE]

AUDITS/NAME is the report on the git repository CLONES/NAME. Every number must agree with the record, every link must
lead somewhere, every replay command must name runs in the bundle, and the patches must apply in the order of the page.
A seeded sample of the cheap replay commands is run, and a sample of the cheap patched programs is marked again.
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
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from urllib.parse import unquote

from auditor import api
from auditor.replay.repeat import Bundle
from reports.record.model import Audit, load_audit

_CHEAP_SECONDS = 2.0
_NUMBER = r"\d(?:[\d,]*\d)?(?:\.\d+)?"
_FORECAST = re.compile(rf"(\S+) ({_NUMBER})점 → ({_NUMBER})점(\()?")


def _value(text: str) -> float:
    return float(text.replace(",", "").replace("−", "-"))


def _prose(folder: Path) -> str:
    """Return the report without its listings, its links' targets and Markdown's escapes."""
    text = (folder / "report.md").read_text("utf-8")
    return re.sub(r"(?ms)^(`{3,}).*?^\1$|\]\([^)]*\)|\\", "", text)


def wrong_numbers(folder: Path, audit: Audit) -> Iterator[str]:
    """Marks, prices and counts are worked out again from the record. Any other number must stand in it."""
    text = _prose(folder)
    if audit.score is not None and _value(re.findall(rf"종합 \*\*\S+ · ({_NUMBER})점", text)[0]) != audit.score:
        yield "the total is not the record's"
    sections = {part.split()[0]: part for part in text.split("\n## ")}
    yield from _wrong_sections(sections, audit)
    yield from _wrong_sums(text, sections["총평"], audit)
    yield from _wrong_counts(folder, sections["총평"])
    yield from _unknown_numbers(text, audit)


def _wrong_sections(sections: Mapping[str, str], audit: Audit) -> Iterator[str]:
    for result in (result for result in audit.assignments if result.id in sections):
        own = sections[result.id]
        on_cards = [_value(n) for n in re.findall(rf"[·(] ?감점 ({_NUMBER})점", own)]
        carded = (c for c in result.charges if c.finding or c.kind in ("share", "level", "shortfall"))
        if abs(sum(on_cards) - sum(charge.points for charge in carded)) > 0.02:
            yield f"{result.id}: the cards charge {sum(on_cards)}, which is not what the ledger does"
        if result.score is not None and _value(re.findall(rf"· ({_NUMBER})점\)\n", own)[0]) != result.score:
            yield f"{result.id}: the heading's score is not the record's"
        cases = [one for one in result.observations if one.kind in ("course", "hidden") and one.verdict != "unknown"]
        for judged, right in re.findall(r"필수 케이스 (\d+)개 중 (\d+)개를 통과했다", own):
            if cases and (int(judged), int(right)) != (len(cases), sum(not one.failed for one in cases)):
                yield f"{result.id}: the cases are miscounted"


def _wrong_sums(text: str, summary: str, audit: Audit) -> Iterator[str]:
    scores = {result.id: result.score for result in audit.assignments}
    for name, score, listed in re.findall(rf"(?m)^- \*\*(\S+) ({_NUMBER})점:\*\* (.*)", text):
        lost = sum(map(_value, re.findall(rf" ([−+]{_NUMBER})(?=,|\.)", listed)))
        if _value(score) != scores[name] or abs(100 + lost - _value(score)) > 0.02:
            yield f"{name}: the deductions do not give the score"
    prices = {_value(n) for n in re.findall(rf"[·(] ?감점 ({_NUMBER})점", text)}
    prices |= {charge.points for result in audit.assignments for charge in result.charges}
    if not {_value(n) for n in re.findall(rf"감점 ({_NUMBER})점", summary)} <= prices:
        yield "the first screen names a price that no card has"
    if any(_value(before) != scores[name] for name, before, _, _ in _FORECAST.findall(summary)):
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
    known |= {round(value, digits) for value in known for digits in (2, 4)} | {*range(len(audit.findings))}
    for number in {n for n in re.findall(_NUMBER, re.sub(r"`[^`]*`", "", rest)) if _value(n) not in known}:
        yield f"{number} is not in the record"


def broken_links(folder: Path) -> Iterator[str]:
    pages = {name: (folder / name).read_text("utf-8") for name in ("report.html", "appendix.html")}
    links = [(name, link) for name, page in pages.items() for link in re.findall(r'<a [^>]*href="([^"]*)"', page)]
    markdown = re.sub(r"(?ms)^(`{3,}).*?^\1$|`[^`]*`", "", (folder / "report.md").read_text("utf-8"))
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
    trees = []
    for series in (patches, [whole]) if patches else ():
        with tempfile.TemporaryDirectory() as scratch:
            _git(Path(scratch), "clone", "-q", "--shared", "--no-checkout", clone.resolve(), ".")
            _git(Path(scratch), "read-tree", audit.submission.commit)
            try:
                for patch in series:
                    _git(Path(scratch), "apply", "--cached", patch)
            except subprocess.CalledProcessError as error:
                yield f"{patch.name} does not apply: {error.stderr.strip()}"
            trees.append(_git(Path(scratch), "write-tree"))
    if len(set(trees)) > 1:
        yield "all.patch is not the patches of the page"


def forecasts(folder: Path) -> dict[str, tuple[float, bool]]:
    """Return each promised score, and whether checks that are still to be made may lower it."""
    return {name: (_value(score), bool(bound)) for name, _, score, bound in _FORECAST.findall(_prose(folder))}


def marked_again(folder: Path, clone: Path, name: str, options: Sequence[str] = ()) -> float | None:
    """Return an assignment's score under all.patch, committed on the program's date so that it keeps its libraries."""
    audit = load_audit(folder)
    entry = next(result.entry for result in audit.assignments if result.id == name)
    with tempfile.TemporaryDirectory() as scratch:
        tree, out = Path(scratch, "patched"), Path(scratch, "out")
        _git(Path(scratch), "clone", "-q", clone.resolve(), tree)
        _git(tree, "apply", folder.resolve() / "all.patch")
        _git(tree, "commit", "-qam", "Patch", date=_git(tree, "log", "-1", "--format=%aI", "--", f":(literal){entry}"))
        _quietly("audit", str(tree), "--out", str(out), "--only", name, "--marks-only", *options)
        return next(result.score for result in load_audit(out).assignments if result.id == name)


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
    parser.add_argument("--data")
    parser.add_argument("--course")
    args = parser.parse_args()
    options = [word for key in ("data", "course") if getattr(args, key) for word in (f"--{key}", getattr(args, key))]
    problems, counts, replays, promises = [], Counter[str](), [], []
    for folder in sorted(path.parent for path in args.audits.glob("*/audit.json")):
        audit = load_audit(folder)
        problems += [f"{folder.name}: {problem}" for problem in problems_of(folder, args.clones / folder.name)]
        costs, promised = replay_costs(folder, audit), forecasts(folder)
        replays += [(folder, name) for name, cost in costs.items() if cost < _CHEAP_SECONDS]
        quick = (a.id for a in audit.assignments if sum(c.cpu or 0 for c in a.cases if c.required) < _CHEAP_SECONDS)
        promises += [(folder, name, *promised[name]) for name in quick if name in promised]
        counts.update(reports=1, patches=len(page_patches(folder)), replay_commands=len(costs), forecasts=len(promised))
    for folder, name in random.Random(0).sample(replays, min(args.replay, len(replays))):
        counts["replayed"] += 1
        if _quietly("replay", str(folder), name):
            problems.append(f"{folder.name}: {name} does not replay")
    for folder, name, score, is_bound in random.Random(0).sample(promises, min(args.remark, len(promises))):
        counts["marked_again"] += 1
        earned = marked_again(folder, args.clones / folder.name, name, options)
        print(f"{folder.name} {name}: promised {score}, earned {earned}", flush=True)
        if earned is None or (earned > score if is_bound else earned != score):
            problems.append(f"{folder.name}: {name} earns {earned} and not {score}")
    print(*problems, json.dumps({**counts, "problems": len(problems)}), sep="\n")
    return int(bool(problems))


if __name__ == "__main__":
    raise SystemExit(main())
