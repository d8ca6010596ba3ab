import re
import string

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from auditor.cohort.listing import canvas_part, list_class, moodle_part, names_as_uploaded, names_for
from tests.auditor.cohort.test_listing import contents
from tests.support.repositories import write_tree

UUID = "0f8fad5b-d9cb-469f-a165-70867728950e"
NUMBERED = [f"a{number}.{kind}" for number in ("", "-1", "-2", "-1-1", f"-{UUID}") for kind in ("py", "txt")]
quick = settings(max_examples=60, derandomize=True, database=None, deadline=None)
numbers = st.integers(1, 10**9)
files = st.text("abc가_-. 0129()", min_size=1, max_size=12)
people = st.text("abZ가é_, '-.1", max_size=10)


def as_canvas_names_it(person, user, late, attachment, file):
    """With `person` None, under anonymous grading."""
    parts = ["LATE" if late else None, f"anon_{user}" if person is None else str(user)]
    prefix = "_".join(part for part in [None if person is None else person.lower(), *parts] if part is not None)
    return f"{re.sub(r'[^0-9A-Za-z_가é]', '', prefix)}_{attachment}_{file}"


@quick
@given(people.filter(lambda name: not re.search(r"_\W*\d", name)), numbers, st.booleans(), numbers, files)
def test_any_canvas_name_gives_back_its_user_and_file(person, user, late, attachment, file):
    part = canvas_part(as_canvas_names_it(person, user, late, attachment, file))
    assert (part.origin, part.late, part.attachment, part.file) == (f"canvas:{user}", late, str(attachment), file)


@quick
@given(st.text(string.ascii_letters + string.digits, min_size=5, max_size=5), st.booleans(), numbers, files)
def test_any_anonymous_canvas_name_gives_back_its_id(user, late, attachment, file):
    part = canvas_part(as_canvas_names_it(None, user, late, attachment, file))
    assert (part.who, part.late, part.file) == (f"anon_{user}", late, file)


@quick
@given(people, numbers, st.sampled_from(["file", "onlinetext"]), st.none() | st.just("") | files)
def test_any_moodle_name_gives_back_its_participant_and_file(person, number, plugin, file):
    prefix = f"{person.replace('_', ' ')}_{number}"
    part = moodle_part(f"{prefix}_assignsubmission_{plugin}" + ("" if file is None else f"_{file}"))
    assert (part.prefix, part.file) == (prefix, file or "")


@quick
@given(st.sets(st.sampled_from(NUMBERED)), st.sampled_from(["", "a.txt", "a-1.txt"]))
def test_undoing_canvass_numbers_never_loses_a_file(uploaded, code):
    renamed = names_as_uploaded(uploaded, {name for name in uploaded if name.endswith(".py")}, code)
    assert len(set(renamed.values())) == len(uploaded)


@quick
@given(st.lists(st.text("aA/. 가(2)", max_size=5), max_size=6), st.randoms(use_true_random=False))
def test_names_are_distinct_and_survive_any_removal_and_order(wanted, chance):
    listed = [(name, f"url:{place}") for place, name in enumerate(wanted)]
    known = dict(zip(names_for(listed, {}), (origin for _, origin in listed), strict=True))
    assert len({name.casefold() for name in known}) == len(listed)
    assert all("/" not in name and name.strip(". ") for name in known)
    later = chance.sample(listed, chance.randint(0, len(listed)))
    assert [known[name] for name in names_for(later, known)] == [origin for _, origin in later]


def test_a_namesake_does_not_inherit_the_name_of_one_who_left(tmp_path):
    lines = ["kim file:///first/hw", "kim file:///second/hw"]
    write_tree(tmp_path, {"both.txt": "\n".join(lines), "one.txt": lines[1]})
    known = {name: listed.origin for name, listed in list_class(tmp_path / "both.txt", tmp_path).submissions.items()}
    assert list_class(tmp_path / "one.txt", tmp_path, known=known).sources == {"kim (2)": "file:///second/hw"}


@pytest.mark.parametrize("extension", ["zip", "py"])
def test_numbered_files_in_a_plain_folder_are_not_one_canvas_student(tmp_path, extension):
    names = [f"assignment_2_{1001 + n}_{letter}.{extension}" for n, letter in enumerate("abc")]
    folder = write_tree(tmp_path / "class", dict.fromkeys(names, ""))
    assert len(list_class(folder, tmp_path).sources) == 3
    listing = list_class(folder, tmp_path, layout="canvas")
    assert (listing.layout, list(listing.sources)) == ("canvas", ["assignment_2"])


def test_canvas_names_of_every_kind(tmp_path):
    download = {
        "anon_Ab3xZ_901_dt.py": "",
        "LATE_anon_9q9q9_902_dt.py": "",
        "LATE_anon_9q9q9_903_node.py": "",
        f"van_dijk_12_904_dt-{UUID}.py": "open('train.txt')",
        "van_dijk_12_905_input-1.txt": "",
        "van_dijk_12_906_train-2.txt": "",
        "linker_13_link.html": '<a href="https://host.invalid/a/b">',
    }
    folder = write_tree(tmp_path / "class", download)
    assert contents(folder, tmp_path / "scratch") == {
        "anon_Ab3xZ": ["dt.py"],
        "anon_9q9q9": ["dt.py", "node.py"],
        "van_dijk_12": ["dt.py", "input-1.txt", "train.txt"],
        "linker_13": ["link.html"],
    }
    assert "https://host.invalid/a/b" in list_class(folder, tmp_path).submissions["linker_13"].refusal
