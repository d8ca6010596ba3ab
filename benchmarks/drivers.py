"""Turns the test of a HumanEvalFix problem in C++ or Java into a driver that prints what one of its calls returns.

The driver reads the number of the call. Given -1, it makes all calls, and prints one line for each.
"""

import re
from collections.abc import Mapping

from rules.repair.edits import Splice
from rules.repair.languages.grammar import GRAMMARS
from rules.repair.languages.syntax import Syntax

_CPP = r"""#include "answer.cpp"
#include <map>
#include <stdio.h>
#include <string>
#include <vector>
static int wanted = -2, made;
static bool is_next() { if (wanted == -2 && scanf("%d", &wanted) != 1) wanted = -1; return wanted == made++ || wanted < 0; }
static void shown(const std::string &text) { putchar('"'); for (char c : text) printf(c < 32 ? "\\%d" : "%c", c); putchar('"'); }
static void shown(double number) { printf("%.4g", number + 0.0); }
static void shown(float number) { shown((double)number); }
template <class T> void shown(const T &number) { printf("%lld", (long long)number); }
template <class K, class V> void shown(const std::map<K, V> &map) {
    for (auto &pair : map) { shown(pair.first); putchar(':'); shown(pair.second); putchar(' '); }
}
template <class T> void shown(const std::vector<T> &list) { putchar('['); for (const T &item : list) { shown(item); putchar(','); } putchar(']'); }
template <class T> void show(const T &value) { putchar('='); shown(value); putchar('\n'); }
"""  # noqa: E501
_JAVA = r"""
    static int wanted = -2, made;
    static boolean is_next() throws RuntimeException {
        if (wanted == -2) {
            try { wanted = Integer.parseInt(new String(System.in.readAllBytes()).trim()); }
            catch (java.io.IOException error) { wanted = -1; }
        }
        return wanted == made++ || wanted < 0;
    }
    static Object plain(Object value) {
        if (value instanceof Double) return new java.math.BigDecimal((Double) value).round(new java.math.MathContext(5)).doubleValue();
        if (value instanceof java.util.Map) return new java.util.TreeMap<Object, Object>((java.util.Map<?, ?>) value);
        if (!(value instanceof java.util.List)) return value;
        java.util.List<Object> items = new java.util.ArrayList<>();
        for (Object item : (java.util.List<?>) value) items.add(plain(item));
        return items;
    }
    static void show(Object value) { System.out.println("=".concat(String.valueOf(plain(value)).replace("\n", "\\n")).concat(";")); }
"""  # noqa: E501


def driver_of(row: Mapping[str, str], language: str) -> tuple[str, str]:
    """Return the driver's file name and text. The test's own checks are dropped, since outputs are compared."""
    test = Syntax("", row["test"], GRAMMARS[language])
    main = next(each for each in test.nodes("function") if test.function_name(each) == "main")
    name = re.findall(r"(\w+)\s*\([^()]*\)[\w\s]*\{\s*$", row["declaration"])[-1]
    splices, done = [], 0
    for statement in test.within(main, "simple", "declaration", "if"):
        head = test.condition(statement) or statement
        calls = [call for call in test.within(head, "call") if test.called(call) == name]
        calls = [call for call in calls if not any(call != other and call in test.within(other) for other in calls)]
        is_check = re.search(r"\bassert\b|AssertionError", test.code(statement))
        if statement.start_byte >= done and (calls or is_check):
            shown = "".join(f"if (is_next()) show({test.code(call)});\n" for call in calls)
            splices.append(Splice(statement.start_byte, done := statement.end_byte, f"{{{shown}}}"))
    text = test.spliced(0, len(test.text), tuple(splices))
    if language == "c++":
        return "driver.cpp", _CPP + text
    imports = "".join(re.findall(r"import .*\n", row["declaration"]))
    return "Main.java", imports + text.replace("{", "{" + _JAVA, 1)
