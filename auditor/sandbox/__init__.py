"""Contained runs."""
