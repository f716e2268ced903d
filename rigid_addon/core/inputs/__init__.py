"""Checks on what callers pass in."""
