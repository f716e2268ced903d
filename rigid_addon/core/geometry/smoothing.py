"""A mesh's smooth surface, made when it is first needed, and the mass of the solid within it."""

from functools import cached_property

from .collider import Floats, Patches, Triangles
from .creases import Fans, find_fans
from .hull import noise_of
from .mass import MassProperties, mass_properties
from .patches import patches_on, split_in_four
from .reading import Reading, read
from .shading import Shading
from .topology import compacted

MOST_TRIANGLES = 200_000  # a denser mesh has facets too fine to matter
TOO_DENSE = f"With over {MOST_TRIANGLES:,} triangles it is fine enough to collide as its facets."
TOO_COARSE = "Where it is too coarse to curve without being seen to float, it collides as its facets."


class Smoothing:
    def __init__(self, reading: Reading, shading: Shading) -> None:
        self._drawn, self._shading = reading.drawn, shading
        self._is_dense = len(reading.drawn.triangles) > MOST_TRIANGLES

    @cached_property
    def _all_patches(self) -> Patches | None:
        return None if self._is_dense else patches_on(self._drawn, self._fans(deforms=False))

    @property
    def patches(self) -> Patches | None:
        """None if nothing is curved."""
        return self._all_patches if self._all_patches and self._all_patches.bulge > 0 else None

    @property
    def notes(self) -> tuple[str, ...]:
        return (TOO_DENSE,) if self._all_patches is None else (TOO_COARSE,) * self._all_patches.is_held_flat

    def deformed(self, vertices: Floats) -> Patches | None:
        return None if self._is_dense else patches_on(Triangles(vertices, self._drawn.triangles), self._supple_fans)

    @cached_property
    def _supple_fans(self) -> Fans:
        return self._fans(deforms=True)

    def _fans(self, deforms: bool) -> Fans:
        vertices, triangles = self._drawn.vertices, self._drawn.triangles
        noise = noise_of(compacted(vertices, triangles).vertices)
        return find_fans(self._drawn, self._shading.smooth_sides(vertices, triangles, noise), noise, deforms)


def smooth_mass(reading: Reading, patches: Patches | None) -> MassProperties:
    """A shell keeps that of its facets, since its thickness is only nominal."""
    if patches is None or reading.solid is None:
        return reading.mass
    finer = split_in_four(patches)
    if not reading.notes:
        return mass_properties(finer.vertices, finer.triangles, len(finer.triangles))
    again = read(finer.vertices, finer.triangles, lambda _: None)
    return again.mass if again.solid else reading.mass
