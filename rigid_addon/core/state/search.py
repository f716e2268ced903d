"""A thread's working space for finding the contacts of one pair. All of it is in the frame of body a."""

from ..compiled.records import List, record
from ..math.algebra import Box, Mat3, Twist, Vec3
from .contacts import Manifold, Simplex
from .shapes import Convex


@record
class Candidate:
    """A point that might join a manifold."""

    on_a: Vec3
    gap: float  # m
    worth: float  # 1 if it bears now or soon, and less the higher it stays


@record
class PiecePair:
    """Two pieces of concave bodies that are near each other."""

    piece_a: int
    piece_b: int
    normal: Vec3
    gap: float  # m
    on_a: Vec3
    witnessed: bool  # the normal is its own, so on_a is a point of contact
    leader: int  # the pair whose normal it shares


@record
class Search:
    axes: Mat3  # b's pose
    origin: Vec3
    motion: Twist  # b's, about its origin
    world_axes: Mat3  # a's, to get back to the world
    elapsed: float  # s of this step gone
    horizon: float  # s for which the contacts must hold
    size: float  # m
    margin: float  # m: how much a gap may shrink, apart from straight travel

    a: Convex
    b: Convex
    simplex: Simplex
    witness: Vec3  # the point of a that is closest to b
    polygon: List[Vec3]
    clipped: List[Vec3]
    candidates: List[Candidate]
    sides: int  # of the face that the candidates came from
    area: float  # m²
    piece_pairs: List[PiecePair]
    ranks: List[float]  # m: their gaps, for sorting
    order: List[int]
    old_manifolds: List[Manifold]

    stack: List[int]  # for walking and building trees
    boxes: List[Box]
    separations: int  # how many pairs of pieces it has tried, as a measure of work
