"""Tells a hole in a solid from the mouth of a bowl, and shuts the holes."""

from dataclasses import dataclass

import numpy as np

from .collider import Floats, Indices
from .enclosure import Enclosure
from .parts import inside_test
from .topology import Flags, HalfEdges, Integers, area_vectors, compacted, groups, lengths

# Shares are of the part's area.
PINHOLE_SHARE = 0.02  # always a hole
HOLES_SHARE = 0.15  # more than this in all is never a solid
# An opening of between these times (volume / area)² is as wide as the hollow behind it: a long pipe has 4π and an
# open cube 36. Below is a hole in a fat solid, and above is a hole in a thin wall.
MOUTH = (10.0, 50.0)
COVERED_SHARE = 0.9  # the most that can be open in a part that ends in or on another, such as a spout or a lid
MEETING = 0.05  # openings meet if their centres are within this share of their width


@dataclass(frozen=True, eq=False)
class _Openings:
    """The loops of open edges, each with a lid: a fan of triangles from its centre."""

    vertices: Floats  # the mesh's, then each loop's centre
    lids: Indices
    loops: Integers  # of each lid triangle
    areas: Floats  # of each loop
    parts: Integers  # of each loop

    @classmethod
    def of(cls, mesh: Enclosure) -> "_Openings":
        # A loop may run partly along edges where three faces meet, but some of it must be the bare edge of a sheet.
        half = mesh.half
        odd = np.flatnonzero((half.sharing & 1).astype(bool))
        odd, count = odd[half.edges[odd] == odd], len(mesh.vertices)
        labels = groups(count, half.starts[odd], half.ends[odd])[half.starts[odd]]
        bare = (half.sharing[odd] == 1) & mesh.is_sheet[odd // 3]
        names, firsts = np.unique(labels[bare], return_index=True)
        rim = odd[np.isin(labels, names)]
        starts, ends, loops = half.starts[rim], half.ends[rim], np.searchsorted(names, labels[np.isin(labels, names)])
        centres = np.zeros((len(firsts), 3))
        np.add.at(centres, loops, mesh.vertices[starts] + mesh.vertices[ends])
        vertices = np.vstack([mesh.vertices, centres / (2 * np.bincount(loops)[:, None])])
        lids = np.stack([ends, starts, count + loops], axis=1).astype(np.int32)
        areas = np.bincount(loops, lengths(area_vectors(vertices, lids)) / 2)
        return cls(vertices, lids, loops, areas, mesh.spaces[odd[bare][firsts] // 3, 0])

    @property
    def centres(self) -> Floats:
        return self.vertices[len(self.vertices) - len(self.areas) :]

    def throughout_part(self, flags: Flags) -> Flags:
        return ~np.isin(self.parts, self.parts[~flags])

    def meeting(self) -> Flags:
        """Which openings lie against one of about their size in another part, as a pot's does against its lid's."""
        largest = np.argsort(-self.areas)[:1000]
        areas, parts, centres = self.areas[largest], self.parts[largest], self.centres[largest]
        pairs = np.linalg.norm(centres - centres[:, None], axis=2) < MEETING * np.sqrt(areas)
        pairs &= (parts != parts[:, None]) & (abs(areas - areas[:, None]) < 0.2 * np.maximum(areas, areas[:, None]))
        return np.isin(np.arange(len(self.areas)), largest[pairs.any(axis=1)])

    def shut(self, mesh: Enclosure, chosen: Flags, noise: float) -> Enclosure:
        if not chosen.any():
            return mesh
        triangles = np.vstack([mesh.triangles, self.lids[chosen[self.loops]]])
        return Enclosure.of(self.vertices, triangles, HalfEdges.of(triangles), noise)


def with_holes_filled(mesh: Enclosure, noise: float) -> tuple[Enclosure, int]:
    """Shuts each part whose openings are all holes, and counts those. The lids follow the mesh's own triangles."""
    openings = _Openings.of(mesh)
    if not len(openings.areas):
        return mesh, 0
    part_areas = mesh.wall_areas[openings.parts] / 2
    open_shares = np.bincount(openings.parts, openings.areas)[openings.parts] / np.maximum(part_areas, 1e-300)
    tried = open_shares <= (COVERED_SHARE if mesh.spaces.any() else HOLES_SHARE)
    if not tried.any():
        return mesh, 0
    trial, own = openings.shut(mesh, tried, noise), len(mesh.triangles)
    depths = np.zeros(len(tried))
    behind = (trial.volumes / np.maximum(trial.wall_areas, 1e-300))[trial.spaces[own:]] * trial.enclosed[own:]
    np.maximum.at(depths, openings.loops[tried[openings.loops]], behind.max(axis=1))
    is_hole = (openings.areas < MOUTH[0] * depths**2) | (openings.areas > MOUTH[1] * depths**2)
    is_hole |= openings.areas < PINHOLE_SHARE * part_areas
    is_hole |= np.bincount(openings.loops) == 3  # a missing triangle

    def holes_given(covered: Flags) -> Flags:
        shuts = depths > 0  # the edge of a fin shuts nothing in, and has no say
        bare_areas = np.bincount(openings.parts, openings.areas * (shuts & ~covered))[openings.parts]
        return shuts & openings.throughout_part((covered | is_hole | ~shuts) & (bare_areas <= HOLES_SHARE * part_areas))

    covered = openings.meeting()
    holes = holes_given(covered)
    if (holes == tried).all():
        return trial, int(holes.sum())
    result = openings.shut(mesh, holes, noise)
    if result.is_skin.any():
        is_inside = inside_test(compacted(result.vertices, result.skin()[0]))
        holes = holes_given(covered | is_inside(openings.centres))
        result = openings.shut(mesh, holes, noise)
    return result, int(holes.sum())
