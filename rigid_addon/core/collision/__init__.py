"""Shapes and poses -> pairs -> contacts."""
