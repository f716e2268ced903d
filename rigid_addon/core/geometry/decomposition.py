"""A concave solid as convex pieces: cut it until each piece's hull fits, then merge neighbours that still fit."""

import heapq
from collections.abc import Generator
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from .allowance import Allowance
from .box_tree import box_tree
from .collider import Floats, Hull, Indices, Triangles
from .cover import Gauge
from .cutting import cut
from .hull import convex_hull, noise_of, size_of
from .piece import Piece, separated
from .planes import BEND, FLAT, GROOVE, LEFT, RIGHT, best_plane, edges_of
from .simplify import simplified
from .slivers import without_slivers
from .topology import area_vectors, groups, lengths

Result = TypeVar("Result")
Work = Generator[float, None, Result]  # yields the share that is done, then returns its result


@dataclass(frozen=True)
class Fit:
    """Lengths are shares of the solid's size."""

    gap: float  # how far a hull may stand off the surface
    slack: float  # how far it may fall short of a piece, to save vertices
    most_cuts: float
    most_work: float  # cutting is given up when this share of the allowance is spent


EXACT = Fit(gap=2e-4, slack=0.0, most_cuts=700, most_work=0.5)
CLOSE = Fit(gap=3.6e-3, slack=8e-4, most_cuts=np.inf, most_work=0.9)
THINNING = 5e-4  # root mean square, share of the size
DENSE = 2000  # triangles; a mesh with more is thinned, unless it is cut exactly
FEW_GROOVES, MANY_GROOVES = 100, 2000  # any mesh up to the first is cut exactly, a flat-faced one up to the second
NEIGHBOURS = 10  # that a piece tries to merge with
BRIDGE_ENDS = 6  # points of each of two pieces, between which they are probed before their joint hull is made
LARGE_FACE = 0.01  # share of the area
LARGE_FACE_CARE = 20.0  # things rest on large flat faces, so these are kept this much truer


def decomposed(solid: Triangles, allowance: Allowance) -> Work[list[Hull] | None]:
    """Convex pieces within 0.5% of the solid's size of its surface, or None if that takes too much work."""
    solid = without_slivers(solid, noise_of(solid.vertices))
    yield 0.0
    whole = Piece(solid.vertices, solid.triangles, np.ones(len(solid.triangles)))
    edges = edges_of(whole)
    yield 0.0
    face_shares, has_flat_faces = _faces(whole, edges)
    has_few_grooves = np.count_nonzero(edges[:, BEND] == GROOVE) <= (MANY_GROOVES if has_flat_faces else FEW_GROOVES)
    if has_few_grooves and allowance.buys_tree(len(solid.triangles), EXACT.most_work):
        gauge = _Cutter(whole, CLOSE, allowance).gauge if face_shares.max() < LARGE_FACE else None
        if gauge and gauge.fits(gauge.wrap(solid.vertices, 0.0)):  # one piece is several times as quick as any cut
            return [convex_hull(solid.vertices, noise_of(solid.vertices))]
        exact = _Cutter(whole, EXACT, allowance)
        if clouds := (yield from within(0.0, 0.3, exact.cut_to_fit())):
            return (yield from within(0.3, 1.0, exact.merged(clouds)))
    care = np.where(face_shares > LARGE_FACE, LARGE_FACE_CARE, 1.0)
    if len(solid.triangles) > DENSE:
        solid, care = yield from within(0.3, 0.5, simplified(solid, care, THINNING, is_closed=True))
    if allowance.buys_tree(len(solid.triangles), CLOSE.most_work):
        close = _Cutter(Piece(solid.vertices, solid.triangles, care), CLOSE, allowance)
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


def _faces(whole: Piece, edges: Indices) -> tuple[Floats, bool]:
    """The share of the area that each triangle's flat face has, and whether faces of several triangles prevail."""
    areas = lengths(area_vectors(whole.vertices, whole.triangles))
    flat = edges[:, BEND] == FLAT
    faces = groups(len(areas), edges[flat, LEFT], edges[flat, RIGHT])
    shares = np.bincount(faces, areas)[faces] / areas.sum()
    return shares, bool(areas @ (np.bincount(faces)[faces] > 1) > 0.5 * areas.sum())


class _Cutter:
    """Pieces are passed on as clouds of points, since only their hulls matter."""

    def __init__(self, whole: Piece, fit: Fit, allowance: Allowance) -> None:
        order, boxes = box_tree(Triangles(whole.vertices, whole.triangles))
        self.whole = Piece(whole.vertices, whole.triangles[order], whole.care[order])
        self.fit, self.allowance = fit, allowance
        self.size, self.noise = size_of(whole.vertices), noise_of(whole.vertices)
        self.gauge = Gauge(self.whole, boxes, fit.gap * self.size, self.noise, allowance)

    def cut_to_fit(self) -> Work[list[Floats]]:
        """Gives up with no pieces after too many cuts, or too much work."""
        pending, finished = _sharing(1.0, separated(self.whole, self.noise)), []
        snap, done, cuts = 4 * self.noise, 0.0, 0
        while pending:
            yield min(done, 1.0)
            if cuts > self.fit.most_cuts or self.allowance.share_spent > self.fit.most_work:
                return []
            share, piece = pending.pop()
            size, parts = size_of(piece.vertices), []
            wrap = self.gauge.wrap(piece.vertices, self._coarseness(size))
            if len(wrap.triangles) and self.gauge.fits(wrap):
                finished.append(piece.vertices[np.flatnonzero(np.bincount(wrap.triangles.ravel()))])
            # Where a surface crosses itself, cuts leave crumbs in the air. Those are dropped.
            elif len(wrap.triangles) and len(piece.triangles) and size > self.gauge.gap / 2:
                cuts += 1
                self.allowance.pay_for_cut(len(piece.triangles))
                plane = best_plane(piece, wrap, snap, self.fit is EXACT, self.allowance)
                parts = [part for half in cut(piece, plane, snap) for part in separated(half, self.noise)]
            pending += _sharing(share, parts)
            done += 0.0 if parts else share
        return finished

    def merged(self, clouds: list[Floats]) -> Work[list[Hull]]:
        """Lets the smallest piece take in a neighbour if their joint hull fits, again and again.

        The cheapest merges thus come first, and little is lost if the allowance runs out.
        """
        lows = np.array([points.min(axis=0) for points in clouds]).T.copy() - 10 * self.noise
        highs = np.array([points.max(axis=0) for points in clouds]).T.copy()
        alive, refused = np.ones(len(clouds), bool), [{piece} for piece in range(len(clouds))]
        queue, turns = sorted(zip(((highs - lows) ** 2).sum(axis=0).tolist(), range(len(clouds)))), 0
        while queue and self.allowance.share_spent < 1:
            piece, turns = heapq.heappop(queue)[1], turns + 1
            if not alive[piece]:
                continue
            yield turns / (2 * len(clouds))  # each piece has a turn, and each merge adds one
            self.allowance.pay_for_search(len(clouds))
            touching = alive & ((lows < highs[:, piece, None]) & (highs > lows[:, piece, None])).all(axis=0)
            touching[list(refused[piece])] = False
            others = np.flatnonzero(touching)
            low = np.minimum(lows.take(others, axis=1), lows[:, piece, None])
            high = np.maximum(highs.take(others, axis=1), highs[:, piece, None])
            spans = ((high - low) ** 2).sum(axis=0)
            for choice in spans.argsort(kind="stable")[:NEIGHBOURS].tolist():
                other = int(others[choice])
                if self._fit_together(clouds[piece], clouds[other]):
                    clouds[piece], alive[other] = np.concatenate([clouds[piece], clouds[other]]), False
                    lows[:, piece], highs[:, piece] = low[:, choice], high[:, choice]
                    refused[piece] |= refused[other]  # a larger hull covers all that the smaller one did
                    heapq.heappush(queue, (float(spans[choice]), piece))
                    break
                refused[piece].add(other)
                refused[other].add(piece)
        left = [clouds[piece] for piece in np.flatnonzero(alive)]
        return [convex_hull(points, self.noise, self._coarseness(size_of(points))) for points in left]

    def _fit_together(self, these: Floats, those: Floats) -> bool:
        # Most pairs that do not fit span a hollow, which shows on a few lines from one to the other.
        ends = these[:: 1 + len(these) // BRIDGE_ENDS, None] + those[:: 1 + len(those) // BRIDGE_ENDS]
        if not self.gauge.are_snug(ends.reshape(-1, 3) / 2):
            return False
        points = np.concatenate([these, those])
        return self.gauge.fits(self.gauge.wrap(points, self._coarseness(size_of(points))))

    def _coarseness(self, size: float) -> float:
        return min(0.02, self.fit.slack * self.size / max(size, self.noise))


def _sharing(share: float, pieces: list[Piece]) -> list[tuple[float, Piece]]:
    """Divides a share of the progress among pieces."""
    count = sum(len(piece.vertices) for piece in pieces)
    return [(share * len(piece.vertices) / count, piece) for piece in pieces]
