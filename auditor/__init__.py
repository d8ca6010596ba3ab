"""Audits student repositories. The supported Python surface is `auditor.api`; every other module is internal."""

__version__ = "0.2.0"
