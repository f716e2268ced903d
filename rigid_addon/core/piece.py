"""A piece of a body that has broken, as a Motion gives it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .inputs.checks import Floats

# In a file each piece has a row, and the meshes lie end to end.
PIECE = np.dtype([(name, "i4") for name in ("body", "parent", "root", "vertex_count", "triangle_count")])


@dataclass(frozen=True, eq=False)
class Piece:
    """Its pose is that of the unbroken mesh's origin, so all the pieces of a body start in the same one."""

    body: int  # its own index in the Motion's arrays
    parent: int  # the body that it broke from
    root: int  # the world's own body that it was part of
    vertices: Floats  # (n, 3) m, in the axes of the root's mesh and at the root's scale
    triangles: NDArray[np.int32]  # (m, 3), facing outwards
    sources: NDArray[np.int32]  # (m,): the given triangle that each lies on; -1 on a crack, and -2 over a hole


def packed(pieces: Sequence[Piece]) -> dict[str, Any]:
    rows = [(each.body, each.parent, each.root, len(each.vertices), len(each.triangles)) for each in pieces]
    return {
        "pieces": np.array(rows, PIECE),
        "piece_vertices": np.concatenate([np.empty((0, 3)), *(each.vertices for each in pieces)]),
        "piece_triangles": np.concatenate([np.empty((0, 3), np.int32), *(each.triangles for each in pieces)]),
        "piece_sources": np.concatenate([np.empty(0, np.int32), *(each.sources for each in pieces)]),
    }


def unpacked(arrays: Mapping[str, Any]) -> tuple[Piece, ...]:
    rows = arrays["pieces"]
    vertices = np.split(arrays["piece_vertices"], rows["vertex_count"].cumsum())
    triangles, sources = (
        np.split(arrays[name], rows["triangle_count"].cumsum()) for name in ("piece_triangles", "piece_sources")
    )
    return tuple(
        Piece(body, parent, root, *mesh)
        for (body, parent, root, _, _), *mesh in zip(rows.tolist(), vertices, triangles, sources)
    )
