"""Judgement: what a finding is, the views that rules get, and the rules."""
