"""What Koma adds to numba: its decorators, vectors, records, SIMD lanes and a team of threads."""
