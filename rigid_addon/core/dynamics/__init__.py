"""Contacts and joints -> motion: integration, impacts, the solver and islands."""
