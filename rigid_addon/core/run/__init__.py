"""A world -> tables, and those through frames, animation and forces."""
