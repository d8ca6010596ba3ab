"""Procedures over the lab that rules and commands share. Their only effect is to ask for runs."""
