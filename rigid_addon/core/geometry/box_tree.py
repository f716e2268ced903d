"""A bounding volume hierarchy over triangles, laid out as a binary heap.

Node 1 is the root, and node n has children 2 n and 2 n + 1.
Row 2 n of `boxes` is the low corner of node n, and row 2 n + 1 the high one.
"""

import numpy as np

from ..compiled.decorators import unfused_kernel
from ..math.algebra import Vec3
from .collider import Floats, Triangles
from .points import row
from .topology import Integers

LEAF = 4  # triangles


def box_tree(mesh: Triangles) -> tuple[Integers, Floats]:
    """The order in which the leaves hold the triangles, and the boxes."""
    count = len(mesh.triangles)
    leaves = 1 << ((count - 1) // LEAF).bit_length()
    # Spare places hold NaN, which sorts last and meets no box.
    lows, highs = np.full((2, 3, leaves * LEAF), np.nan)
    corners = mesh.vertices[mesh.triangles.T]
    lows[:, :count], highs[:, :count] = corners.min(axis=0).T, corners.max(axis=0).T
    order, centres = np.arange(leaves * LEAF), lows + highs
    levels = [1 << level for level in range(leaves.bit_length())]
    for nodes in levels[:-1]:
        places = centres.take(order, axis=1).reshape(3, nodes, -1)
        longest = (np.fmax.reduce(places, axis=2) - np.fmin.reduce(places, axis=2)).argmax(axis=0)
        ranks = places[longest, np.arange(nodes)].argsort(axis=1, kind="stable")
        order = np.take_along_axis(order.reshape(nodes, -1), ranks, axis=1).ravel()
    boxes, lows, highs = np.zeros((2 * leaves, 2, 3)), lows[:, order], highs[:, order]
    for nodes in reversed(levels):
        lows = np.fmin.reduce(lows.reshape(3, nodes, -1), axis=2)
        highs = np.fmax.reduce(highs.reshape(3, nodes, -1), axis=2)
        boxes[nodes : 2 * nodes, 0], boxes[nodes : 2 * nodes, 1] = lows.T, highs.T
    return order[:count], boxes.reshape(-1, 3)


@unfused_kernel
def next_near(boxes: Floats, count: int, triangle: int, low: Vec3, high: Vec3) -> int:
    """The next of `count` triangles whose leaf meets a box. Begin with -1, which also marks the end."""
    if (triangle + 1) % LEAF and triangle + 1 < count:
        return triangle + 1
    leaves, is_met = len(boxes) // 4, False
    node = leaves + triangle // LEAF if triangle >= 0 else 0
    while not is_met or node < leaves:
        if is_met:
            node *= 2
        else:
            while node & 1:
                node >>= 1
                if not node:
                    return -1
            node += 1
        a, b = row(boxes, 2 * node), row(boxes, 2 * node + 1)
        is_met = (a.x <= high.x) & (a.y <= high.y) & (a.z <= high.z) & (b.x >= low.x) & (b.y >= low.y) & (b.z >= low.z)
    return (node - leaves) * LEAF
