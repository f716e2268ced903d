"""Which parts of a mesh are copies of each other: moved, turned, mirrored or evenly scaled, and numbered alike."""

from typing import NamedTuple

import numpy as np

from .collider import Floats, Indices
from .topology import Integers, members

ROUNDING = 4e-7  # of its distance from the origin: what a few operations on 32-bit numbers do to a vertex


class Copies(NamedTuple):
    """By part. Its vertices are matrix · (those of its model − the model's middle) + its own middle."""

    models: Integers  # a part, which is its own model
    matrices: Floats  # (parts, 3, 3)
    middles: Floats


def find_copies(vertices: Floats, triangles: Indices, parts: Integers, marks: Integers) -> Copies:
    """`parts` numbers each triangle's part. Copies also have the same `marks`, of which each triangle has one."""
    count = int(parts.max()) + 1
    owners = np.full(len(vertices), count)
    owners[triangles] = parts[:, None]
    by_part = np.argsort(owners, kind="stable")
    starts = owners[by_part].searchsorted(np.arange(count + 1))
    copies = Copies(np.arange(count), np.tile(np.eye(3), (count, 1, 1)), np.empty((count, 3)))
    patterns = _patterns(np.argsort(by_part)[triangles] - starts[parts, None], parts, marks)
    kinds = np.unique(np.column_stack((patterns, np.diff(starts))), axis=0, return_inverse=True)[1].ravel()
    for alike in members(kinds):
        size = starts[alike[0] + 1] - starts[alike[0]]
        _match(vertices[by_part[starts[alike, None] + np.arange(size)]], alike, copies)
    return copies


def _patterns(triangles: Integers, parts: Integers, marks: Integers) -> Integers:
    """A hash of each part's triangles, in order, but with their corners in any."""
    by_part, places = np.argsort(parts, kind="stable"), np.empty(len(parts), np.int64)
    places[by_part] = np.arange(len(parts)) - parts[by_part].searchsorted(parts[by_part])
    low, middle, high = np.sort(triangles, axis=1).T
    mixed = ((low * 1_000_003 + middle) * 998_244_353 + high) * 1_000_000_007 + marks + (places << 40)
    patterns = np.zeros(parts.max() + 1, np.int64)
    np.add.at(patterns, parts, (mixed ^ mixed >> 29) * 0x2545F4914F6CDD1D)
    return patterns


def _match(points: Floats, alike: Integers, copies: Copies) -> None:
    """Of parts with one pattern, whose vertices are an array (parts, vertices, 3)."""
    copies.middles[alike] = middles = points.mean(axis=1)
    noise, points = ROUNDING * abs(points).max(axis=(1, 2)), points - middles[:, None]
    sizes = np.sqrt((points**2).sum(axis=2).mean(axis=1)) + 1e-300
    # Copies have the same lengths between their vertices. Each takes as its model the least noisy with about those.
    sides = np.linalg.norm(points - np.roll(points, 1, axis=1), axis=2) + np.linalg.norm(points, axis=2)
    signatures, doubts = sides @ np.linspace(0, 2, points.shape[1]) / points.shape[1] / sizes, noise / sizes
    order = np.argsort(signatures)
    families = np.empty(len(order), np.intp)
    families[order] = np.cumsum(np.diff(signatures[order], prepend=-np.inf) > 4 * doubts[order]) - 1
    best_first = np.lexsort((doubts, families))
    models = best_first[families[best_first].searchsorted(families)]
    # The orthogonal Procrustes problem: U Vᵀ, from the decomposition of Σ y xᵀ
    u, _, vt = np.linalg.svd(points.transpose(0, 2, 1) @ points[models])
    scales = sizes / sizes[models]
    scales[abs(scales - 1) < doubts + doubts[models]] = 1
    matrices = u @ vt * scales[:, None, None]
    errors = abs(points[models] @ matrices.transpose(0, 2, 1) - points).max(axis=(1, 2))
    fits = (errors <= 2 * (noise + noise[models] * scales)) & (models != np.arange(len(models)))
    copies.models[alike[fits]], copies.matrices[alike[fits]] = alike[models[fits]], matrices[fits]
