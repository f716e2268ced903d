"""Contacts, joints and glue as equations on velocities."""
