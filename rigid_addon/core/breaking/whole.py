"""A shape as a solid to be cut, read as `geometry.reading` reads it, but keeping track of the given triangles."""

from dataclasses import dataclass

import numpy as np
from manifold3d import Manifold

from ..geometry import cleanup
from ..geometry.collider import Floats, Indices, Triangles
from ..geometry.enclosure import Enclosure
from ..geometry.holes import with_holes_filled
from ..geometry.hull import noise_of, size_of
from ..geometry.parts import union_of
from ..geometry.reading import SHELL_THICKNESS, TRIM_SHARE
from ..geometry.topology import Flags, Integers, area_vectors, compacted, crosses, dots, lengths
from ..shape import Shape
from .fragment import FRESH, LID, Fragment

MOST_TRIANGLES = 200_000


class Uncuttable(Exception):
    """Its message is the cause, for the user."""


@dataclass(frozen=True, eq=False)
class Trim:
    """Triangles that enclose nothing, such as a label or a fin. They are not cut, and each rides on one piece."""

    corners: Floats  # (triangles, 3, 3)
    sources: Integers


def whole_of(shape: Shape) -> tuple[Fragment, Trim]:
    vertices, given = shape.vertices, shape.given_triangles
    if len(given) > MOST_TRIANGLES:
        raise Uncuttable(f"it has {len(given):,} triangles, and the limit is {MOST_TRIANGLES:,}")
    used = compacted(vertices, given).vertices
    noise = noise_of(used)
    triangles, half = cleanup.joined(vertices, given, noise, [])
    enclosure, _ = with_holes_filled(Enclosure.of(vertices, triangles, half, noise), noise)
    if shape.is_shell or not enclosure.is_skin.any():
        raise Uncuttable("its mesh encloses no solid; give it a thickness")
    sources = np.full(len(enclosure.triangles), LID)
    sources[: len(triangles)] = _sources(vertices, given, triangles, noise)
    skin, labels, turned = enclosure.skin()
    solid, _ = union_of(Triangles(enclosure.vertices, skin), labels, turned, [], sources[enclosure.is_skin] - FRESH)
    if not solid.volume() > 0:
        raise Uncuttable("its surface is too tangled to cut")
    is_trim = enclosure.is_sheet & (sources != LID)
    if enclosure.areas[is_trim].sum() * SHELL_THICKNESS * size_of(used) > TRIM_SHARE * solid.volume():
        raise Uncuttable("much of its mesh encloses no solid; give it a thickness")
    is_trim[is_trim] = _is_seen(
        solid, enclosure.vertices[enclosure.triangles[is_trim]], enclosure.areas[is_trim], noise
    )
    return Fragment.of(solid), Trim(enclosure.vertices[enclosure.triangles[is_trim]], sources[is_trim])


def _is_seen(solid: Manifold, corners: Floats, areas: Floats, noise: float) -> Flags:
    """Of each triangle: that it is neither buried in the solid nor a mere line."""
    points = np.concatenate([corners, corners.mean(axis=1, keepdims=True)], axis=1)
    is_buried = np.reshape(solid.winding_number(points.reshape(-1, 3)), (-1, 4)).all(axis=1)
    return np.asarray(~is_buried & (areas > 10 * noise * lengths(np.ptp(corners, axis=1))))


def _sources(vertices: Floats, given: Indices, joined: Indices, noise: float) -> Integers:
    """For each triangle that clean-up has left, the given one with the same corners, or that it was split from."""
    stand_ins = cleanup.welded(vertices, np.unique(given).astype(np.int64), noise)
    corners = np.sort(stand_ins[np.vstack([given, joined])], axis=1)
    _, firsts, numbers = np.unique(corners, axis=0, return_index=True, return_inverse=True)
    numbers = numbers.ravel()
    sources = firsts[numbers[len(given) :]]
    is_gone = ~np.isin(numbers[: len(given)], numbers[len(given) :]) & cleanup.has_area(vertices, given, noise)
    candidates = np.flatnonzero(is_gone) if is_gone.any() else np.arange(len(given))
    for triangle in np.flatnonzero(sources >= len(given)).tolist():
        sources[triangle] = candidates[_holder(vertices, given[candidates], vertices[joined[triangle]].mean(axis=0))]
    return np.asarray(sources)


def _holder(vertices: Floats, triangles: Indices, point: Floats) -> int:
    """The triangle that a point is on: the three that it makes with the sides have no more area than that."""
    a, b, c = vertices[triangles.T] - point
    fan = lengths(crosses(a, b)) + lengths(crosses(b, c)) + lengths(crosses(c, a))
    own = area_vectors(vertices, triangles)
    return int((fan / np.sqrt(dots(own, own) + 1e-300)).argmin())
