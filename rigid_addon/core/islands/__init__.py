"""Grouping bodies into islands, the plan for each, and sleep."""
