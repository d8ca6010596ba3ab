"""A seeded random walk through the desk's pages and forms, on real audits, beside `term_model`."""

import json
import random
from collections import Counter

from tests.support import term_model
from tests.support.desk import Client, Term

NAMES, ACTIONS = ("ann", "bob", "cho"), 500
PROGRAMS = {"pass": "print(abs(int(input())))\n", "major": "print(int(input()))\n"}


class NoFormError(Exception):
    """The page offers nothing for this step."""


class Walk:
    """`parts` are the model's actions for each of the log's."""

    def __init__(self, root):
        self.term, self.model, self.rng = Term(root), term_model.Term(), random.Random(0)
        cases = self.term.cases({"plus": (3, 3), "minus": (-3, 3)}, {"plus": 9, "minus": 1})
        self.term.write(
            {"course.toml": f'name = "과목"\n[[assignments]]\nid = "A1"\ntitle = "값"\nnames = ["size"]\n{cases}'}
        )
        self.clock, self.parts, self.tab = 0, {}, None
        self.hand_in(dict.fromkeys(NAMES, "major"))
        self.desk = Client(self.term.out)

    def hand_in(self, kinds):
        self.clock += 1
        for name, kind in kinds.items():
            text = f"{kind} {self.clock}"
            self.term.write({f"in{self.clock}/{name}/size.py": PROGRAMS[kind], f"in{self.clock}/{name}/note": text})
            self.model.hand_in((name, "A1"), term_model.Work(text, self.clock - 10_000, frozenset()))
        self.term.cohort(f"in{self.clock}", "A1", "--marks-only")

    def send(self, page, form, **fields):
        """Return the id of the saved event, after noting the marks that the desk gave for it."""
        self.told = self.desk.send(page, form, **fields)
        return self.desk.board.now.decisions.events()[-1].id

    def said(self, name, kind):
        return [one for one in self.model.in_force() if (one.slot, one.kind) == ((name, "A1"), kind)]

    def points(self, name, kind, value):
        page, words = self.desk.student(name), f"이유 {len(self.parts)}"
        if not page.xpath(f"//form[@id='{kind}']"):
            raise NoFormError
        event = self.send(page, kind, value=str(value), words=words)
        self.model.decide(event, (name, "A1"), kind, value, words)
        self.parts[event] = [event]

    def score(self, name):
        self.points(name, "score", self.rng.choice([60, 70]))

    def adjust(self, name):
        self.points(name, "adjust", -1)

    def dismiss(self, name):
        if "major" not in self.model.latest((name, "A1")).text:
            raise NoFormError
        page, words = self.desk.fault(name), f"이유 {len(self.parts)}"
        others = [text for text in page.xpath("//*[@name='other']/@value") if self.rng.random() < 0.5]
        event = self.send(page, "verdict", choice="dismiss", words=words, other=others)
        self.parts[event] = []
        for who in (name, *(json.loads(text)[0] for text in others)):
            earlier = [one.id for one in self.said(who, "dismiss")]
            self.model.decide(f"{event} {who}", (who, "A1"), "dismiss", True, f"{words} {who}", earlier)
            self.parts[event].append(f"{event} {who}")

    def revise(self, name, form="drop"):
        page = self.desk.student(name)
        if not (values := page.xpath(f"//form[@id='{form}']//*[@name='value']/@value")):
            raise NoFormError
        value = self.rng.choice(values)
        word, entry = value.split()
        [old] = (self.model.log[id] for id in self.parts[entry.partition(".")[0]] if self.model.log[id].slot[0] == name)
        event = self.send(page, form, value=value)
        self.parts[event] = [event]
        if word == "keep":
            self.model.decide(event, old.slot, old.kind, old.value, old.words, [old.id])
        else:
            self.model.log[event] = term_model.Action(event, undone=self.model.with_twins([old.id]))

    def settle(self, name):
        self.revise(name, "doubt")

    def undo(self, name):
        """Take the bar's link, or undo or redo one of the latest actions in the log."""
        links = self.desk.open("/log").xpath("//a[starts-with(@href, '/undo')]/@href")
        if not links:
            raise NoFormError
        page = self.desk.open(self.rng.choice(links[:4]))
        undone, event = page.get_element_by_id("reverse").fields["event"], self.send(page, "reverse")
        self.parts[event] = [f"{event} {part}" for part in self.parts[undone]]
        for own, part in zip(self.parts[event], self.parts[undone], strict=True):
            self.model.undo(own, part)

    def old_tab(self, name):
        """Send the form of a page that was opened earlier, if its student has other work or decisions by now."""
        said = self.model.in_force()
        now = {who: (self.model.latest((who, "A1")), [one for one in said if one.slot[0] == who]) for who in NAMES}
        tab, self.tab = self.tab, (name, now[name], self.desk.student(name))
        if tab is None or tab[1] == now[tab[0]]:
            raise NoFormError
        self.desk.refused(tab[2], "score", value="1", words="옛 탭")

    def resubmit(self, name):
        self.hand_in({name: self.rng.choice(["pass", "major", "major"])})

    def restart(self, name):
        self.desk = Client(self.term.out)


def test_a_random_walk_agrees_with_the_model(tmp_path):
    walk, done, marks = Walk(tmp_path), Counter(), set()
    steps = {"score": 8, "adjust": 12, "dismiss": 14, "revise": 22, "settle": 18, "undo": 18, "old_tab": 8}
    steps |= {"resubmit": 2, "restart": 1}
    while done.total() < ACTIONS:
        walk.told, [step] = {}, walk.rng.choices(list(steps), list(steps.values()))
        try:
            getattr(walk, step)(walk.rng.choice(NAMES))
        except NoFormError:
            continue
        done[step] += 1
        expected = {name: walk.model.mark((name, "A1")) for name in NAMES}
        walk.desk.board.update()
        assert {name: one.audit.result("A1").score for name, one in walk.desk.board.students.items()} == expected, done
        assert walk.told.items() <= {(name, "A1"): mark for name, mark in expected.items()}.items()
        if done.total() % 100 == 0:
            assert walk.term.exported("A1") == expected
        marks |= set(expected.values())
    assert done.keys() == steps.keys() and {None, 60, 70, 90, 100} <= marks
    print(dict(done))
