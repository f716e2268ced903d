"""Solving for impulses: sweeps, Newton's method, sparse factors and impacts."""
