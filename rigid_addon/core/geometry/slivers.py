"""Takes triangles of no area out of a closed mesh. They have no normal, so they hide how their neighbours bend."""

import numpy as np

from ..compiled.decorators import array_kernel
from ..math.algebra import cross, square
from .collider import Floats, Indices, Triangles
from .points import row, triple
from .topology import Integers, compacted, edge_keys, groups, half_edges, lengths, split_edges

MOST_ROUNDS = 16  # each takes the outermost of slivers that lie side by side


@array_kernel
def _thin(vertices: Floats, triangles: Indices, noise: float) -> Integers:
    """The triangles that are no wider than `noise`."""
    thin, found = np.empty(len(triangles), np.int64), 0
    for triangle in range(len(triangles)):
        i, j, k = triple(triangles, triangle)
        a, b, c = row(vertices, i), row(vertices, j), row(vertices, k)
        thin[found] = triangle
        found += square(cross(b - a, c - a)) <= noise * noise * max(square(b - a), square(c - b), square(a - c))
    return thin[:found]


def without_slivers(solid: Triangles, noise: float) -> Triangles:
    """The same closed surface, to within `noise` (m)."""
    vertices, triangles = solid.vertices, solid.triangles
    for _ in range(MOST_ROUNDS):
        slivers = _thin(vertices, triangles, noise)
        starts, ends = half_edges(triangles[slivers])
        spans = lengths(vertices[starts] - vertices[ends])
        if (is_short := spans <= noise).any():
            triangles = groups(len(vertices), starts[is_short], ends[is_short]).astype(np.int32).take(triangles)
            a, b, c = triangles.T
            triangles = triangles[(a != b) & (b != c) & (c != a)]
            continue
        # What is left has a corner on its longest side. The neighbour across that side is split there.
        sides, keys = spans.reshape(-1, 3).argmax(axis=1), edge_keys(starts, ends).reshape(-1, 3)
        is_longest = np.arange(3) == sides[:, None]
        longest, free = np.unique(keys[is_longest], return_index=True)
        must_wait = np.isin(longest, keys[~is_longest])
        longest, free = longest[~must_wait], free[~must_wait]
        if not len(free):
            break
        middles = triangles[slivers[free], (sides[free] + 2) % 3]
        triangles = split_edges(np.delete(triangles, slivers[free], axis=0), longest, middles)[0]
    return solid if triangles is solid.triangles or not len(triangles) else compacted(vertices, triangles)
