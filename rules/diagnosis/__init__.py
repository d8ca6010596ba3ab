"""Leads from a symptom to its cause, and links the findings that share one."""
