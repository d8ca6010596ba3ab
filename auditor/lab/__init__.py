"""Turns experiments into contained, cached runs."""
