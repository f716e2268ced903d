"""What a moving body that is not convex collides as."""

from dataclasses import replace

import numpy as np

from .allowance import Allowance
from .collider import Floats, Hull, Hulls, Triangles
from .decomposition import DENSE, THINNING, Work, decomposed, within
from .hull import convex_hull, noise_of
from .parts import inside_test
from .reading import Reading
from .simplify import simplified
from .topology import area_vectors, compacted, lengths, units

MOST_TRIM = 400  # triangles of sheet on a solid; with more, the whole body collides as a surface


def concave_collider(reading: Reading) -> Work[Hulls | Triangles]:
    """Convex pieces for a solid, and triangles for a shell or a solid too intricate to cut up. In the mesh's axes."""
    if reading.solid:
        trim = _trim(reading.solid, reading.sheets) if reading.sheets else []
        cutting = decomposed(reading.solid, Allowance.for_mesh(len(reading.drawn.triangles)))
        if trim is not None and (hulls := (yield from within(0.0, 0.95, cutting))):
            return Hulls((*hulls, *trim))
    surface = compacted(reading.drawn.vertices, reading.drawn.triangles)
    if len(surface.triangles) > DENSE:
        thinning = simplified(surface, np.ones(len(surface.triangles)), THINNING, is_closed=False)
        surface, _ = yield from within(0.95 if reading.solid else 0.0, 1.0, thinning)
    return surface


def stretched(collider: Hulls | Triangles, stretch: Floats) -> Hulls | Triangles:
    """The collider of the same mesh, after a linear map that does not mirror it."""
    if isinstance(collider, Triangles):
        return Triangles(collider.vertices @ stretch.T, collider.triangles)
    inverse = np.linalg.inv(stretch)
    return Hulls(
        tuple(replace(h, vertices=h.vertices @ stretch.T, normals=units(h.normals @ inverse)) for h in collider.hulls)
    )


def _trim(solid: Triangles, sheets: Triangles) -> list[Hull] | None:
    """A flat hull for each triangle of sheet that sticks out of the solid, or None if there are too many."""
    corners, noise = sheets.vertices[sheets.triangles], noise_of(solid.vertices)
    is_inside = inside_test(solid)
    buried = is_inside(sheets.vertices)[sheets.triangles].all(axis=1) & is_inside(corners.mean(axis=1))
    widths = lengths(area_vectors(sheets.vertices, sheets.triangles)) / lengths(np.ptp(corners, axis=1))
    shown = corners[~buried & (widths > 10 * noise)]
    return [convex_hull(triangle, noise) for triangle in shown] if len(shown) <= MOST_TRIM else None
