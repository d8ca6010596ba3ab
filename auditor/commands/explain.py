"""`auditor explain`: one rule's page, the list of rules, or the reference in Markdown."""

import argparse
import sys
from difflib import get_close_matches

from reference_impls.common.errors import InputError
from reference_impls.common.text import quote
from reports.hook.rule_pages import rule_list, rule_page, rule_reference
from rules.rule import Rule, all_rules


def configure(parser: argparse.ArgumentParser) -> None:
    what = parser.add_mutually_exclusive_group()
    what.add_argument("rule", nargs="?", metavar="RULE", help="규칙이나 지적의 id (생략하면 규칙 목록을 보여 준다)")
    what.add_argument("--markdown", action="store_true", help="모든 규칙의 설명을 Markdown으로 출력한다")


def run(args: argparse.Namespace) -> int:
    if args.markdown:
        sys.stdout.buffer.write(rule_reference().encode())
    else:
        sys.stdout.write(rule_page(_find(args.rule)) if args.rule else rule_list())
    return 0


def _find(name: str) -> Rule:
    """A finding's id is its rule's, with a suffix."""
    rules = all_rules()
    spelt = name.strip("[]").lower().replace("_", "-")
    if rule := rules.get(spelt) or rules.get(spelt.rpartition("-")[0]):
        return rule
    similar = ", ".join(map(quote, get_close_matches(spelt, rules)))
    advice = f"비슷한 규칙: {similar}" if similar else "규칙 목록은 `auditor explain`으로 본다."
    raise InputError(f"{quote(name)} 규칙은 없다. {advice}")
