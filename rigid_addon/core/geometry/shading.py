"""A mesh's shading, as the caller gives it, carried over to the triangles that are left after its clean-up."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .cleanup import welded
from .collider import Floats, Indices
from .topology import Flags, HalfEdges, crosses, edge_keys, following, half_edges, lengths, units

SAME_NORMAL = 0.01  # the sine within which two corners' normals are one


@dataclass(frozen=True, eq=False)
class Shading:
    triangles: Indices  # as given
    smooth: Flags  # by half-edge
    normals: Floats | None  # by corner

    @classmethod
    def checked(cls, triangles: Indices, smooth: ArrayLike, normals: ArrayLike | None) -> "Shading | None":
        flags = np.asarray(smooth)
        if flags.dtype != bool or flags.shape not in ((), (len(triangles),), triangles.shape):
            raise ValueError("smooth must be True or False, or one such for each triangle or each triangle's side")
        if normals is None:
            directions = None
        else:
            directions = np.asarray(normals)
            if directions.dtype.kind not in "fiu" or directions.shape != (*triangles.shape, 3):
                raise ValueError(f"normals must be numbers with shape {(*triangles.shape, 3)}: one for each corner")
            directions = units(np.nan_to_num(directions.reshape(-1, 3).astype(float)))
            if lengths(directions - directions[following(np.arange(len(directions)))]).max() < SAME_NORMAL:
                return None  # it is shaded flat
        if not np.count_nonzero(flags):
            return None
        by_side = np.broadcast_to(flags[:, None] if flags.ndim == 1 else flags, triangles.shape)
        return cls(triangles, by_side.flatten(), directions)

    def smooth_sides(self, vertices: Floats, drawn: Indices, noise: float) -> Flags:
        """By half-edge of the triangles that are drawn: whether every face on that edge is shaded smooth across it."""
        if self.normals is None and self.smooth.all():
            return np.ones(drawn.size, bool)
        stand_ins = welded(vertices, np.unique(self.triangles).astype(np.int64), noise)
        half, is_sharp = HalfEdges.of(stand_ins[self.triangles]), ~self.smooth
        if self.normals is not None:
            own, first = np.arange(len(is_sharp)), half.edges
            facing = np.where(half.starts == half.starts[first], (first, following(first)), (following(first), first))
            for here, there in zip((own, following(own)), facing):
                is_sharp |= lengths(crosses(self.normals[here], self.normals[there])) > SAME_NORMAL
        keys = edge_keys(half.starts, half.ends)
        return np.isin(edge_keys(*half_edges(stand_ins[drawn])), np.setdiff1d(keys, keys[is_sharp]))
