from auditor.pipeline.audit import audit_session
from auditor.pipeline.request import Request
from auditor.pipeline.session import open_session
from tests.support.programs import planted
from tests.support.repositories import commit_trees, git

SOUND = """\
import time

started = 0


def start():
    global started
    started = time.time()


def elapsed():
    return time.time() - started


start()
print(elapsed())
"""
FAULTY = planted(SOUND, "    global started\n", "")


def commit_of(folder):
    with open_session(folder, Request.build(run=False)) as session:
        [finding] = [f for f in audit_session(session).audit.findings if f.rule == "missing-global"]
    return finding.commit


def test_a_finding_is_dated_across_a_rename_and_moved_lines(tmp_path):
    trees = [{"a.py": SOUND}, {"a.py": FAULTY}, {"src/b.py": FAULTY}, {"src/b.py": "# timer\n\n" + FAULTY}]
    commits = commit_trees(tmp_path, trees)
    assert commit_of(tmp_path) == commits[1]


def test_a_fault_that_was_mended_and_came_back_is_dated_to_its_return(tmp_path):
    commits = commit_trees(tmp_path, [{"a.py": FAULTY}, {"a.py": SOUND}, {"a.py": FAULTY}])
    assert commit_of(tmp_path) == commits[2]


def test_a_commit_that_does_not_parse_does_not_move_the_date(tmp_path):
    commits = commit_trees(tmp_path, [{"a.py": SOUND}, {"a.py": FAULTY}, {"a.py": FAULTY + "("}, {"a.py": FAULTY}])
    assert commit_of(tmp_path) == commits[1]


def test_a_fault_older_than_the_commits_that_are_read_one_by_one_is_dated(tmp_path, monkeypatch):
    monkeypatch.setattr("auditor.pipeline.dating._MOST_VERSIONS", 1)
    versions = [SOUND, SOUND, FAULTY, FAULTY, FAULTY]
    commits = commit_trees(tmp_path, [{"a.py": f"{text}# {number}\n"} for number, text in enumerate(versions)])
    assert commit_of(tmp_path) == commits[2]


def test_a_shallow_clone_dates_nothing(tmp_path):
    commit_trees(tmp_path / "full", [{"a.py": FAULTY}, {"a.py": FAULTY + "\n"}])
    git(tmp_path, "clone", "-q", "--depth=1", (tmp_path / "full").as_uri(), "shallow")
    assert commit_of(tmp_path / "shallow") is None
