from dataclasses import replace

import pytest

from auditor.cache.storage import cache_root
from auditor.lab import toolchain
from auditor.runtimes import sanitizers
from rules.diagnosis.diagnose import diagnose
from rules.finding import Finding
from rules.lab import Experiment
from rules.repair.edits import Edit, Kind, Splice
from rules.repair.evasion import evasion
from rules.repair.languages import builds, guards, idioms, printing
from rules.repair.languages.compiled import Compiled
from rules.repair.luck import beats_chance
from rules.repair.proposers import patch_of
from rules.repair.runner import CPU_FOR, Example, Runner

SUM = """\
#include <stdio.h>
int main(void) {
    int n, i, sum = 0; /* 합계 */
    int seen[3];
    scanf("%d", &n);
    for (i = 1; i <= n && i < 99; i++) {
        seen[i % 3] = i;
        sum += seen[i % 3];
    }
    printf("%d\\n", sum);
    if (sum > 5) seen[0] = 0;
    return 0;
}
"""
SUMS = {"1": "1", "3": "6", "4": "10", "10": "55"}
JAVA = """\
import java.util.*;

public class Main {
    static int calls;

    static boolean isEnd(String word) {
        return word == "end";
    }

    public static void main(String[] arguments) {
        Scanner in = new Scanner(System.in);
        int length;
        length = 0;
        for (String word = in.next(); !isEnd(word); word = in.next()) length += word.length();
        System.out.println(length + calls++);
        System.exit(0);
    }
}
"""


def edit(source, old, new, path="sum.c"):
    start = source.index(old)
    return Edit(path, (Splice(start, start + len(old), new),), Kind("", 1), (source.count("\n", 0, start) + 1,))


def told(diagnosis):
    return next(result for result in diagnosis.results if isinstance(result, Finding))


def count_builds(monkeypatch, subject):
    made, build = [], subject.lab.toolchain.build
    monkeypatch.setattr(subject.lab.toolchain, "build", lambda *given: made.append(build(*given)) or made[-1])
    return made


@pytest.fixture(scope="module")
def right(program):
    return program("sum.c", SUM, SUMS)


def test_candidates_share_one_build_and_act_as_their_own_builds_do(right, monkeypatch):
    made, language, case = count_builds(monkeypatch, right), Compiled(right), right.cases["t2"]
    chains = [
        (edit(SUM, "<=", "<"),),
        (edit(SUM, "&&", "||"),),
        (edit(SUM, "0", "7"), edit(SUM, "+=", "-=")),
        (edit(SUM, "i++", "i += 2"),),
        (edit(SUM, '    printf("%d\\n", sum);\n', '    sum++;\n    printf("%d\\n", sum);\n'),),
    ]
    language.expect(each for chain in chains for each in chain)
    for chain in chains:
        ordinary = right.lab.run(Experiment(case, patch=language.patcher.patch(chain)))
        assert language.run(case, chain, 1, True).stdout == ordinary.stdout != "10\n"
    assert len([build for build in made if build.name]) == 1


def test_two_edits_of_one_statement_are_run_together(right):
    chain = edit(SUM, "+=", "-="), edit(SUM, "seen[i % 3];", "2 * i;")
    assert Compiled(right).run(right.cases["t2"], chain, 1, True).stdout == "-20\n"


def test_a_candidate_that_does_not_compile_or_end_spoils_no_other(right):
    language, case = Compiled(right), right.cases["t2"]
    broken, endless, plain = edit(SUM, "+= seen", "+= unseen"), edit(SUM, "i++", "i"), edit(SUM, "<=", "<")
    language.expect([broken, endless, plain])
    runs = [language.run(case, (each,), 0.05, True) for each in (broken, endless, plain)]
    assert [run.ending for run in runs] == ["build-failed", "timed-out", "ok"]


def test_an_endless_recursion_is_cut_short_only_while_candidates_are_sifted(program, monkeypatch):
    source = "int down(int n) { return down(n - 1) + 1; }\nint main(void) { volatile int n = 3; return down(n); }\n"
    subject = program("sum.c", source.replace("int down", "__attribute__((optimize(0))) int down"), {"1": "1"})
    language, seen, run = Compiled(subject), [], subject.lab.toolchain.run
    monkeypatch.setattr(subject.lab.toolchain, "run", lambda *given: seen.append(run(*given)) or seen[-1])
    chain = (edit(language.programs[0].text, "n - 1", "n - 2"),)
    endings = [language.run(subject.tiny.case, chain, 3, True, is_sifting).ending for is_sifting in (True, False)]
    brief, whole = (sum(each.visits.values()) for each in seen[-2:])
    assert endings == ["crashed", "crashed"] and 10 * brief < whole


def test_a_trail_holds_the_lines_that_ran(right):
    lines = Compiled(right).trace(right.cases["t2"], (edit(SUM, "i = 1", "i = 9"),), 1, True, False).lines
    assert {line for _, line in lines} >= {3, 5, 6, 10}
    lines = Compiled(right).trace(right.cases["t2"], (edit(SUM, "<=", ">"),), 1, True, False).lines
    assert {line for _, line in lines}.isdisjoint({7, 8})


def test_a_blind_edit_may_not_pass_by_undefined_behaviour(right):
    language, cases = Compiled(right), [right.cases["t2"]]
    assert language.is_sound((edit(SUM, "<=", "<"),), cases)
    assert not language.is_sound((edit(SUM, "seen[3]", "seen[2]"),), cases)
    assert not language.is_sound((edit(SUM, "+= seen", "+= seen.x"),), cases)


@pytest.mark.parametrize(
    ("old", "new", "objection"),
    [
        ("sum > 5", "sum > 6", ""),
        ("sum > 5", "sum > 500", "한쪽으로만"),
        ("sum > 5", "sum > 0", "한쪽으로만"),
        ("i <= n", "i <= 4", "`n` 값을"),
    ],
)
def test_a_patch_may_not_switch_a_test_off_or_drop_an_argument(right, old, new, objection):
    runner, inputs = Runner(right), [Example(trial.case, "course") for trial in right.required]
    said = evasion(runner, patch_of(runner, (edit(SUM, old, new),)), inputs)
    assert objection in said and bool(said) == bool(objection)


def test_two_guesses_are_not_proved_by_many_cases_with_one_answer(program):
    runner = Runner(program("sum.c", SUM, dict.fromkeys("234567", "0")))
    first, second = (replace(edit(SUM, old, "9"), kind=Kind("", 0.4)) for old in ("0", "1"))
    assert beats_chance(runner, (first,)) and not beats_chance(runner, (first, second))


def test_a_choice_of_nothing_is_named_although_no_guard_gives_the_right_answer(diagnosed, monkeypatch):
    monkeypatch.setitem(CPU_FOR, "search", 0)
    source = """\
#include <stdio.h>
int divisor(int n) {
    int i, best = 0;
    if (n < 0) return 0;
    for (i = 2; i < n; i++)
        if (n % i == 0) best = i;
    return n / best;
}
int main(void) {
    int n;
    scanf("%d", &n);
    printf("%d\\n", divisor(n));
}
"""
    finding = told(diagnosed("sum.c", source, {"4": "2", "9": "3", "7": "7"}))
    assert (finding.line, finding.reason, finding.fix) == (5, guards.NOTHING_CHOSEN.reason, None)


def test_a_hidden_case_never_enters_the_server(right):
    with pytest.raises(AssertionError):
        right.lab.toolchain.run("0", replace(right.cases["t2"], secret=True), {}, 1, 1)


def test_a_slip_gets_a_patch_in_the_file_s_encoding_that_is_run_as_ordinary_source_on_every_case(program):
    subject = program("sum.c", SUM.replace("i <= n", "i < n").replace("\n", "\r\n").encode("cp949"), SUMS)
    diagnosis = subject.derived(diagnose)
    assert [cause.line for cause in diagnosis.causes] == [6]
    assert diagnosis.patch == {"sum.c": SUM.replace("\n", "\r\n").encode("cp949")}
    performed = [each.recipe for each in subject.lab.workshop.performed.values()]
    assert len({recipe.stdin for recipe in performed if recipe.code == diagnosis.patch}) == len(SUMS)


def test_a_prompt_and_a_wrong_wording_are_told_at_their_print_statements(diagnosed):
    source = SUM.replace("    scanf", '    printf("n? ");\n    scanf').replace('"%d\\n"', '"sum=%d\\n"')
    causes = diagnosed("sum.c", source, SUMS).causes
    assert {cause.line: cause.reason for cause in causes} == {5: printing.NOT_ASKED.reason, 11: printing.WORDING.reason}


def test_a_last_newline_counts_only_where_the_course_says_so(program, diagnosed):
    source = SUM.replace("%d\\n", "%d")
    assert program("sum.c", source, SUMS).tiny.is_right
    (cause,) = diagnosed("sum.c", source, SUMS, "compare.trim = false").causes
    assert (cause.line, cause.reason) == (10, printing.SPACING.reason)


def test_a_prompt_is_named_although_the_numbers_stay_wrong(diagnosed, monkeypatch):
    monkeypatch.setitem(CPU_FOR, "search", 0)
    source = '#include <stdio.h>\nint main(void) {\n    puts("Welcome");\n    printf("%d\\n", 700);\n}\n'
    finding = told(diagnosed("sum.c", source, SUMS))
    assert (finding.line, finding.reason, finding.fix) == (3, printing.NOT_ASKED.reason, None)


CRASH = "int *volatile cell;\nint main(void) {\n    return *cell;\n}\n"


def test_a_sanitizer_gives_the_line_of_a_crash(diagnosed):
    finding = told(diagnosed("sum.c", CRASH, SUMS))
    assert (finding.line, "널 포인터" in finding.reason) == (3, True)


def test_the_sanitizers_also_see_the_largest_failing_input(diagnosed, monkeypatch):
    monkeypatch.setitem(CPU_FOR, "search", 0)
    source = SUM.replace("sum += seen[i % 3];", "sum += seen[0] * 0 + (seen[n / 3] == -7);")
    finding = told(diagnosed("sum.c", source, {"1": "1", "10": "55"}))
    assert (finding.line, "범위 밖" in finding.reason) == (8, True)


def test_without_sanitizers_the_failure_is_still_reported(diagnosed, monkeypatch):
    monkeypatch.setattr(sanitizers, "FLAGS", ("-lno-such-library",))
    finding = told(diagnosed("sum.c", CRASH, SUMS))
    assert (finding.rule, finding.line) == ("run-failure", None)


def test_a_warning_points_at_a_line_that_the_failing_run_executes(diagnosed):
    source = '#include <stdio.h>\nint main(void) {\n    printf("%d\\n");\n}\n'
    finding = told(diagnosed("sum.c", source, SUMS))
    assert (finding.line, "서식" in finding.note) == (3, True)


def test_a_missing_semicolon_is_explained_and_patched(diagnosed):
    finding = told(diagnosed("sum.c", SUM.replace("&n);", "&n)"), SUMS))
    assert (finding.line, finding.fix.status) == (5, "verified")
    assert "세미콜론" in finding.detail
    assert '+    scanf("%d", &n);' in finding.fix.diff


def test_cpp_is_mended_although_some_edits_name_a_function_that_it_does_not_declare(diagnosed, monkeypatch):
    monkeypatch.setattr(builds, "_MOST_ROUNDS", 3)
    monkeypatch.setattr(toolchain, "_WHOLE_LIBRARY", "cstdio")  # a small header stands in for the precompiled one
    source = """\
#include <cstdio>
template <class T> double mean(const T &first, const T &second) {
    T sum = first + second;
    return sum / 2;
}
int main() {
    int a, b;
    std::scanf("%d %d", &a, &b);
    std::printf("%.1f\\n", mean(a, b));
}
"""
    (cause,) = diagnosed("mean.cpp", source, {"1 2": "1.5", "2 2": "2.0", "3 8": "5.5", "0 9": "4.5"}).causes
    assert (cause.line, "정수끼리" in cause.reason) == (4, True)
    assert list(cache_root().glob("packages/header-*/all.h.gch"))


def test_java_runs_each_candidate_with_fresh_statics_in_one_jvm(program):
    subject = program("Main.java", JAVA, {"a end": "1", "ab cd end": "4", "end": "0"})
    (cause,) = subject.derived(diagnose).causes
    assert (cause.line, cause.reason) == (7, idioms.SAME_OBJECT.reason.format(old='`word == "end"`'))
    language, case = Compiled(subject), subject.cases["t1"]
    mend = edit(JAVA, 'word == "end"', 'word.equals("end")', "Main.java")
    endless = edit(JAVA, "length = 0;", "length = 0; while (length == 0) calls++;", "Main.java")
    unset = edit(JAVA, "length = 0;", "calls = 0;", "Main.java")
    language.expect([endless, unset, edit(JAVA, "word.length();", "word.length()--1;", "Main.java"), mend])
    runs = [language.run(case, (each,), 0.05, True) for each in (endless, unset, mend, mend)]
    assert [(run.ending, run.stdout) for run in runs] == [("timed-out", ""), ("build-failed", ""), *[("ok", "4\n")] * 2]


def test_a_schema_loses_the_prompts_that_the_lab_silences(diagnosed):
    source = SUM.replace("    scanf", '    printf("Enter n: ");\n    scanf').replace("i <= n", "i <= n % 10")
    assert [cause.line for cause in diagnosed("sum.c", source, SUMS).causes] == [7]


def test_an_endless_loop_that_no_edit_mends_is_named(diagnosed, monkeypatch):
    monkeypatch.setitem(CPU_FOR, "search", 0)
    source = "int main(void) {\n    volatile int n = 1;\n    while (n)\n        n = 1;\n    return 0;\n}\n"
    assert told(diagnosed("sum.c", source, {"1": "1"})).line == 3


def test_an_overflow_of_the_stack_is_placed_at_the_call_that_repeats():
    frames = [f"    #{n} 0x1 in f(int) ./a.cpp:{line}" for n, line in enumerate([3, 9, 9, 9, 20])]
    report = "\n".join(["==1==ERROR: AddressSanitizer: stack-overflow on address 0x7", *frames])
    assert sanitizers.sanitizer_error(report, ["a.cpp"]).place.line == 9


def test_a_mark_that_only_makes_the_program_compile_is_not_advised(diagnosed):
    source = "int main(void) {\n    int n = 1;\n    if (n)\n}\n"
    finding = told(diagnosed("sum.c", source, {"1": "1"}))
    assert (finding.fix, "문법" in finding.detail) == (None, True)
