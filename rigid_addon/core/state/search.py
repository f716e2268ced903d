"""A thread's working space for finding the contacts of one pair. All of it is in the frame of body a."""

from typing import Annotated

from ..compiled.records import BY_REFERENCE, Inline, List, Short, record
from ..math.algebra import Box, Mat3, Twist, Vec3
from ..math.sorting import Entry
from .contacts import MOST_POINTS, Cover, Link, Manifold, PieceTrace, Simplex
from .curved import Refinement
from .shapes import Convex


@record
class Candidate:
    """A point that might join a manifold."""

    on_a: Vec3
    gap: float  # m
    piece_a: int
    piece_b: int
    worth: float  # 1 if it bears now or soon, and less the higher it stays


@record
class PiecePair:
    """Two pieces of concave bodies that are near each other."""

    piece_a: int
    piece_b: int
    normal: Vec3
    gap: float  # m
    on_a: Vec3
    slide: Vec3  # how far b goes sideways before they meet
    witnessed: bool  # the normal is its own, so on_a is a point of contact
    leader: int  # the pair whose normal it shares


@record
class Chains:
    """Some of an island's pairs, linked body by body. The pair in place p of its list has the ends 2p and 2p + 1."""

    firsts: List[int]  # by body: 1 + an end, or 0
    nexts: List[int]  # by end, likewise


@record
class Doubt:
    """A link whose bodies may have come near, or may be near no longer."""

    link: Annotated[Link, BY_REFERENCE]
    number: int  # among its owner's
    gap: float  # m, between their spheres


@record
class Search:
    axes: Mat3  # b's pose
    origin: Vec3
    motion: Twist  # b's, about its origin
    world_axes: Mat3  # a's, to get back to the world
    elapsed: float  # s of this step gone
    crowding: float  # as in Plan
    horizon: float  # s for which the contacts must hold
    travel: Vec3  # of b's piece in that time, if it goes straight
    size: float  # m
    margin: float  # m: how much a gap may shrink, apart from straight travel
    depth: float  # m: the part of that which is not foreseen, and so can reach past a contact
    stray: float  # m: how far the bodies may depart from their present motion
    covers: List[Cover]
    look: int  # a number for the look in hand at an island's pairs
    fetched_in: List[Short]  # by hull: the latest look in which this thread has fetched it

    a: Convex
    b: Convex
    simplex: Simplex
    witness: Vec3  # the point of a that is closest to b
    polygon: List[Vec3]
    clipped: List[Vec3]
    candidates: List[Candidate]
    slide: Vec3  # how far b goes sideways before it meets them
    piece_a: int  # as in Manifold
    piece_b: int
    sides: int  # of the face that the candidates came from
    area: float  # m²
    cloud: List[Vec3]  # points whose hull holds b
    cloud_padding: float  # m, once it is grown by this
    least_gaps: List[float]  # m, for the triangles of a front; inf for one that cannot close
    is_clear: bool  # of all those, when it was checked
    old_traces: List[PieceTrace]
    piece_pairs: List[PiecePair]
    queue: List[Entry]  # pairs of nodes and of pieces, by their gaps
    overlapping: List[int]  # pairs of nodes, which come before all those, in any order
    leaders: List[int]  # the pairs of pieces that have a manifold each
    order: List[int]
    old_manifolds: List[Manifold]
    chosen: Annotated[Inline[int], MOST_POINTS]  # the candidates that became points
    sown: Manifold  # those that become seeds
    refinement: Refinement

    stack: List[int]  # for walking and building trees
    boxes: List[Box]
    centres: List[Vec3]  # for laying an island out
    slices: List[int]  # likewise
    doubts: List[Doubt]
    chains: Chains
    work: float  # spent on this pair
