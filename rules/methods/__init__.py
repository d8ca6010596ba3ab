"""Procedures that rules and commands share. None has effects beyond asking the lab for runs."""
