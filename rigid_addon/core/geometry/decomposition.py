"""A concave solid as convex pieces: cut it until each piece's hull fits, then merge neighbours that still fit."""

from collections.abc import Generator
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from .collider import Floats, Hull, Triangles
from .cover import Gauge, Wrap
from .hull import convex_hull, noise_of, size_of
from .piece import Piece, cut, separated
from .planes import Edges, best_plane
from .simplify import simplified
from .topology import area_vectors, groups, lengths

Result = TypeVar("Result")
Work = Generator[float, None, Result]  # yields the share that is done, then returns its result


@dataclass(frozen=True)
class Fit:
    """Lengths are shares of the solid's size."""

    gap: float  # how far a hull may stand off the surface
    slack: float  # how far it may fall short of a piece, to save vertices
    most_cuts: int


EXACT = Fit(gap=2e-4, slack=0.0, most_cuts=700)
CLOSE = Fit(gap=3.6e-3, slack=8e-4, most_cuts=4000)
THINNING = 5e-4  # root mean square, share of the size
DENSE = 2000  # triangles; a mesh with more is thinned, unless it is cut exactly
FEW_GROOVES, MANY_GROOVES = 100, 2000  # any mesh up to the first is cut exactly, a flat-faced one up to the second
NEIGHBOURS = 10  # that a piece tries to merge with
LARGE_FACE = 0.01  # share of the area
LARGE_FACE_CARE = 20.0  # things rest on large flat faces, so these are kept this much truer


def decomposed(solid: Triangles) -> Work[list[Hull] | None]:
    """Convex pieces within 0.5% of the solid's size of its surface, or None if that takes thousands of cuts."""
    whole = Piece(solid.vertices, solid.triangles, np.ones(len(solid.triangles)))
    edges = Edges.of(whole)
    yield 0.0
    face_shares, has_flat_faces = _faces(whole, edges)
    if edges.is_groove.sum() <= (MANY_GROOVES if has_flat_faces else FEW_GROOVES):
        exact = _Cutter(whole, EXACT)
        if clouds := (yield from within(0.0, 0.3, exact.cut_to_fit())):
            return (yield from within(0.3, 1.0, exact.merged(clouds)))
    care = np.where(face_shares > LARGE_FACE, LARGE_FACE_CARE, 1.0)
    if len(solid.triangles) > DENSE:
        solid, care = yield from within(0.3, 0.5, simplified(solid, care, THINNING))
    close = _Cutter(Piece(solid.vertices, solid.triangles, care), CLOSE)
    if clouds := (yield from within(0.5, 0.8, close.cut_to_fit())):
        return (yield from within(0.8, 1.0, close.merged(clouds)))
    return None


def within(start: float, end: float, work: Work[Result]) -> Work[Result]:
    """Does some work as one stretch of a longer one."""
    try:
        while True:
            yield start + (end - start) * next(work)
    except StopIteration as finished:
        result: Result = finished.value
        return result


def _faces(whole: Piece, edges: Edges) -> tuple[Floats, bool]:
    """The share of the area that each triangle's flat face has, and whether faces of several triangles prevail."""
    areas = lengths(area_vectors(whole.vertices, whole.triangles))
    flat = edges.triangles[~(edges.is_groove | edges.is_ridge)]
    faces = groups(len(areas), flat[:, 0], flat[:, 1])
    shares = np.bincount(faces, areas)[faces] / areas.sum()
    return shares, bool(areas @ (np.bincount(faces)[faces] > 1) > 0.5 * areas.sum())


class _Cutter:
    """Pieces are passed on as clouds of points, since only their hulls matter."""

    def __init__(self, whole: Piece, fit: Fit) -> None:
        self.whole, self.fit = whole, fit
        self.size, self.noise = size_of(whole.vertices), noise_of(whole.vertices)
        self.gauge = Gauge(whole, fit.gap * self.size, self.noise)

    def cut_to_fit(self) -> Work[list[Floats]]:
        """Gives up with no pieces after too many cuts."""
        pending, finished, snap = separated(self.whole, self.noise), [], 4 * self.noise
        volume, done, cuts = self.whole.cones().sum(), 0.0, 0
        while pending:
            piece = pending.pop()
            wrap = self._wrap(piece.vertices)
            if not len(wrap.triangles):
                continue
            if self.gauge.fits(wrap):
                finished.append(piece.vertices[np.unique(wrap.triangles)])
                done += piece.cones().sum()
            # Where a surface crosses itself, cuts leave crumbs in the air. Those are dropped.
            elif len(piece.triangles) and size_of(piece.vertices) > self.gauge.gap / 2:
                if (cuts := cuts + 1) > self.fit.most_cuts:
                    return []
                halves = cut(piece, *best_plane(piece, wrap, snap, self.fit is EXACT), snap)
                pending += [part for half in halves for part in separated(half, self.noise)]
            yield min(max(done / volume, 0.0), 1.0)
        return finished

    def merged(self, clouds: list[Floats]) -> Work[list[Hull]]:
        """Lets each piece, smallest first, take in neighbours for as long as the joint hull fits."""
        lows = np.array([points.min(axis=0) for points in clouds]) - 10 * self.noise
        highs = np.array([points.max(axis=0) for points in clouds])
        alive, refused = np.ones(len(clouds), bool), [{piece} for piece in range(len(clouds))]
        for done, piece in enumerate(np.argsort((highs - lows).prod(axis=1)).tolist()):
            while alive[piece]:
                touching = alive & ((lows < highs[piece]) & (highs > lows[piece])).all(axis=1)
                touching[list(refused[piece])] = False
                others = np.flatnonzero(touching)
                low, high = np.minimum(lows[others], lows[piece]), np.maximum(highs[others], highs[piece])
                for choice in np.argsort(lengths(high - low))[:NEIGHBOURS].tolist():
                    other = others[choice]
                    points = np.concatenate([clouds[piece], clouds[other]])
                    if self.gauge.fits(self._wrap(points)):
                        clouds[piece], alive[other] = points, False
                        lows[piece], highs[piece] = low[choice], high[choice]
                        refused[piece] |= refused[other]  # a larger hull covers all that the smaller one did
                        break
                    refused[piece].add(other)
                    refused[other].add(piece)
                else:
                    break
            yield done / len(clouds)
        return [convex_hull(clouds[piece], self.noise, self._coarseness(clouds[piece])) for piece in alive.nonzero()[0]]

    def _wrap(self, points: Floats) -> Wrap:
        return Wrap.of(points, self.noise, self._coarseness(points))

    def _coarseness(self, points: Floats) -> float:
        return min(0.02, self.fit.slack * self.size / max(size_of(points), self.noise))
