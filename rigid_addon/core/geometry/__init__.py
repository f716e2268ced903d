"""Mesh to shape: clean-up, mass properties, hulls, round and concave shapes."""
