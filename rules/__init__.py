"""Judgement: what a finding is, the views that rules get, and one file per rule."""
