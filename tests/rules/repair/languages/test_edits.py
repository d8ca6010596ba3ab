import re

import pytest

from rules.repair.languages import expressions, guards, idioms, missing, printing, statements, tokens
from rules.repair.languages.grammar import GRAMMARS
from rules.repair.languages.listing import edits_of
from rules.repair.languages.printing import Outputs
from rules.repair.languages.variables import Program

AROUND = {
    "c": "int main(int n, int m, int a[], char *s, double d) {{\n{}\n}}",
    "c++": "int f(int n, int m, vector<int> a, string s, double d) {{\n{}\n}}",
    "java": "class A {{ int f(int n, int m, int[] a, String s, double d) {{\n{}\n}} }}",
}
ALL = tuple(AROUND)
NATIVE = ("c", "c++")
BEST = "if (n < 1) return 0;\nint k = -1;\nwhile (n-- > 0) if (a[n] > m) k = n;"
FOUND = "if (n < 1) return 0;\nm = find(n);\n{}d = a[m];"
MISTAKES = [
    (ALL, idioms.INTEGER_DIVISION, "d = n / m;", "d = (double)n / m;"),
    (ALL, idioms.INTEGER_DIVISION, "d = n / 2;", "d = n / 2.0;"),
    (NATIVE, idioms.ASSIGNS, "if (n = 1) m++;", "if (n == 1) m++;"),
    (NATIVE, idioms.COMPARES, "n == 1;", "n = 1;"),
    (ALL, idioms.REVERSED_SIGN, "n =+ m;", "n += m;"),
    (["c"], idioms.CHAINED, "if (0 < n < m) m++;", "if (0 < n && n < m) m++;"),
    (["java"], idioms.SAME_OBJECT, 'if (s != "a") m++;', 'if (!s.equals("a")) m++;'),
    (["c"], idioms.SAME_OBJECT, 'if (s == "a") m++;', 'if (strcmp(s, "a") == 0) m++;'),
    (NATIVE, idioms.WRONG_CONVERSION, 'scanf("%d %f", &n, &d);', 'scanf("%d %lf", &n, &d);'),
    (ALL, idioms.WRONG_CONVERSION, 'printf("%d%% %.1f", d, n);', 'printf("%f%% %d", d, n);'),
    (NATIVE, idioms.INPUT_TEXT, 'scanf("%d,%d", &n, &m);', 'scanf("%d %d", &n, &m);'),
    (NATIVE, idioms.NO_ADDRESS, 'scanf("%d", n);', 'scanf("%d", &n);'),
    (NATIVE, idioms.UNSET, "int k, sum;\nsum += n;", "int k, sum = 0;\nsum += n;"),
    (NATIVE, idioms.UNSET_BEST, "int top;\nif (n > top) top = n;", "int top;\ntop = n;\nif (n > top) top = n;"),
    (NATIVE, idioms.OVERFLOW, 'int k = n;\nprintf("%d", k);', 'long long k = n;\nprintf("%lld", k);'),
    (["java"], idioms.OVERFLOW, "long k = n * m;", "long k = (long)n * m;"),
    (ALL, idioms.START_VALUE, "int k = 0;\nif (n > k) k = n;", "int k = -1000000000;\nif (n > k) k = n;"),
    (ALL, idioms.FROM_ONE, "for (int i = 1; i <= n; i++) m += a[i];", "for (int i = 0; i < n; i++) m += a[i];"),
    (NATIVE, idioms.SMALL_ARRAY, "int b[n];", "int b[n + 1];"),
    (
        ALL,
        idioms.FALLS_THROUGH,
        "switch (n) {\ncase 1:\nm++;\ndefault:\n}",
        "switch (n) {\ncase 1:\nm++;\nbreak;\ndefault:\n}",
    ),
    (ALL, idioms.EMPTY_BODY, "if (n > 0);\n  m++;", "if (n > 0)\n  m++;"),
    (ALL, idioms.NO_BRACES, "if (n > 0)\n  m++;\n  n--;", "if (n > 0) {\n  m++;\n  n--;\n}"),
    (ALL, idioms.NO_STEP, "while (n > 0) {\nm++;\n}", "while (n > 0) {\nm++;\nn--;\n}"),
    (["c"], idioms.EXIT_STATUS, "return n;", "return 0;"),
    (["java"], idioms.DISCARDED, "s.trim();", "s = s.trim();"),
    (["c++", "java"], idioms.IGNORED_RESULT, "f(n);\nreturn 1;", "if (f(n) == 1) return 1;\nreturn 1;"),
    (ALL, guards.ZERO_DIVISOR, "d = 1 + d / m;", "d = 1 + (m == 0 ? 0 : d / m);"),
    (ALL, guards.NOTHING_CHOSEN, BEST, BEST + "\nif (k == -1) return 0;"),
    (
        ["java"],
        guards.PAST_THE_END,
        "for (;;) {\nm = l.get(n);\n}",
        "for (;;) {\nif (n >= l.size()) break;\nm = l.get(n);\n}",
    ),
    (ALL, guards.NOT_FOUND, FOUND.format(""), FOUND.format("if (m == -1) return 0;\n")),
    (ALL, expressions.BOUNDARY, "while (n < m) n++;", "while (n <= m) n++;"),
    (ALL, missing.OFF_BY_ONE, "m = 2 * n;", "m = 2 * (n - 1);"),
    (ALL, idioms.REVERSED_SIGN, "n =+m;", "n +=m;"),
    (ALL, idioms.INEXACT, "d = d / n * 100;", "d = d * 100 / n;"),
    (ALL, idioms.INEXACT, "if (d >= m) n++;", "if (d >= m - 1e-9) n++;"),
    (
        NATIVE,
        idioms.INEXACT,
        "typedef double real;\nreal r;\nif (r > m) n++;",
        "typedef double real;\nreal r;\nif (r > m + 1e-9) n++;",
    ),
    (ALL, idioms.ROUNDED_DOWN, "m = m * n / 100;", "m = (m * n + 100 - 1) / 100;"),
    (NATIVE, idioms.ROUNDED_DOWN, "m = d * n;", "m = ceil(d * n - 1e-9);"),
    (ALL, guards.LOG_OF_ZERO, "d = d * log(d);", "d = d * (d > 0 ? log(d) : 0);"),
    (ALL, expressions.TWO_VALUES, "n = a[0];\nm = a[1];", "n = a[1];\nm = a[0];"),
    (ALL, expressions.UNLIKELY, "n++;", "n += m;"),
    (ALL, statements.ALWAYS, "if (n > 0) {\nm++;\n}", "m++;"),
    (ALL, statements.SURPLUS_PAIR, "n++;\nm++;\nd++;", "d++;"),
    (ALL, missing.TERM, "d = 2 * n;", "d = 2 * (n + m);"),
    (["c++"], missing.TERM, "s = s.substr(1);", "s = s.substr(1, n);"),
    (["java"], missing.TERM, "m = s.indexOf('a');", "m = s.toLowerCase().indexOf('a');"),
    (ALL, missing.CONDITION, "if (n < m || d > 1) m++;", "if ((n < m || d > 1) && n > 0) m++;"),
    (ALL, missing.UNGUARDED, "n++;", "if (n < m) n++;"),
    (ALL, missing.NO_EXIT, "m = n;\nreturn 1;", "if (n == 0) return 1;\nm = n;\nreturn 1;"),
    (ALL, statements.MISSING, "if (n > m) {\nd++;\n}", "if (n > m) {\nd++;\nn -= m;\n}"),
    (ALL, idioms.NO_STEP, "while (n > m) {\nd++;\n}", "while (n > m) {\nd++;\nn -= m;\n}"),
    (["c"], statements.MISSING, "return 0;", 'printf("%d\\n", n);\nreturn 0;'),
    (ALL, expressions.UNLIKELY, "m = n-3;", "m = n-(-3);"),
    (
        ALL,
        expressions.BOUNDARY,
        "if (n < m && n < d) m++;\nif (m > n) n++;",
        "if (n <= m && n <= d) m++;\nif (m >= n) n++;",
    ),
    (ALL, expressions.VARIABLE, "d = a[n];", "d = a[m];"),
    (ALL, expressions.SURPLUS_TERM, "d = n + m * 2;", "d = m * 2;"),
    (ALL, expressions.EXCHANGED, "d = n - m * 2;", "d = m * 2 - n;"),
    (ALL, statements.MISPLACED, "while (n > 0) {\nn--;\nm++;\n}", "while (n > 0) {\nn--;\n}\nm++;"),
    (ALL, statements.MISSING, "while (n-- > 0) if (a[n] > 0) m++;", "while (n-- > 0) if (a[n] > 0) { m++; break; }"),
]


def results(language, body, outputs=None):
    """Return the reason of each edit, by the body that it makes."""
    program = Program("a", AROUND[language].format(body), GRAMMARS[language])
    head, tail = AROUND[language].format("@").split("@")
    edits = edits_of(program, outputs or Outputs())
    texts = ((program.spliced(0, len(program.text), edit.splices), edit) for edit in edits)
    return {text.removeprefix(head).removesuffix(tail): edit.kind.reason for text, edit in reversed(list(texts))}


@pytest.mark.parametrize(
    ("language", "kind", "before", "after"),
    [(language, *row) for languages, *row in MISTAKES for language in languages],
)
def test_a_mistake_is_mended_under_its_own_reason(language, kind, before, after):
    assert results(language, before).get(after) == kind.reason


@pytest.mark.parametrize(
    ("language", "expected", "kind", "before", "after"),
    [
        ("c", "1 2\n", printing.SPACING, r'printf("%d\t%d", n, m);', r'printf("%d %d\n", n, m);'),
        ("c", "max: 7\n", printing.WORDING, r'printf("최댓값 %d\n", n);', r'printf("max: %d\n", n);'),
        ("c", "01:15\n", printing.DIGITS, r'printf("%d:%d\n", n, m);', r'printf("%02d:%02d\n", n, m);'),
        ("c", "yes\n", printing.WORDING, r'puts("Yes.");', r'puts("yes");'),
        ("c++", "1, 2\n", printing.WORDING, "cout << n << m << endl;", 'cout << n << ", " << m << endl;'),
        ("java", "Sum: 3\n", printing.WORDING, "System.out.print(n + m);", 'System.out.println("Sum: " + (n + m));'),
    ],
)
def test_a_print_statement_takes_the_expected_wording(language, expected, kind, before, after):
    assert results(language, before, Outputs([expected])).get(after) == kind.reason


def test_a_stored_word_takes_the_expected_spelling():
    assert 's = "Wednesday";' in results("java", 's = "Wensday";', Outputs(["Monday Wednesday\n"]))


def test_a_character_is_never_taken_for_a_name():
    assert not [text for text in results("c", "m = s[n] - 'z';") if re.search(r"(?<!')z", text)]


def test_no_edit_writes_what_nobody_would_mean():
    assert "d = (int)m + (int)m;" not in results("c", "d = (int)n + (int)m;")
    assert "cin >> m >> n >> d;" not in results("c++", "cin >> n >> m >> d;")
    assert 'scanf("", &m, &n, &d);' not in results("c", 'scanf("", &n, &m, &d);')
    assert "for (; n < m; n--) d++;" not in results("c", "for (; n < m; n++) d++;")
    assert "for (; n < m; n++) d++;" in results("c", "for (; n < m; n--) d++;")


def test_a_sum_of_real_numbers_keeps_its_start():
    assert "double k = -1;\nk += d;" not in results("c", "double k = 0;\nk += d;")
    assert "double k = 1;\nk *= d;" in results("c", "double k = 0;\nk *= d;")


def test_no_expected_number_or_other_answer_is_written_into_a_program():
    made = results("c", 'printf("%d\\n", n);\nputs("none");\nputs("4216");', Outputs(["4217\n", "impossible\n"]))
    assert made
    assert not [text for text in made if "4217" in text or "impossible" in text]


@pytest.mark.parametrize(
    ("language", "before", "line", "after"),
    [
        ("c", "n = 1 // one\nm = 2;", 3, "n = 1; // one\nm = 2;"),
        ("c++", "if (n > (m + 1) m++;", 2, "if (n > (m + 1)) m++;"),
        ("java", "n = 1:\nm = 2;", 2, "n = 1;\nm = 2;"),
        ("java", "int total = 0;\nm = totl;", 3, "int total = 0;\nm = total;"),
        ("c", "  if (n) {\n    m++;\n  n--;", 5, "  if (n) {\n    m++; }\n  n--;"),
    ],
)
def test_the_likeliest_mend_of_one_token_comes_first(language, before, line, after):
    program = Program("a", AROUND[language].format(before), GRAMMARS[language])
    first = next(tokens.mends(program, line))
    assert program.spliced(0, len(program.text), first.splices) == AROUND[language].format(after)
