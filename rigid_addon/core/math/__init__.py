"""Vectors, quaternions, small matrices, union-find, sorting and a heap."""
