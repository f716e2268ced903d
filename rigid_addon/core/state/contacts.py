"""What is known about two bodies that are near each other. Normals point from a to b."""

from typing import Annotated

from ..compiled.records import Inline, List, record
from ..math.algebra import Quat, Vec3

MOST_POINTS = 4  # enough to span any manifold


@record
class ContactPoint:
    on_a: Vec3  # in a's frame
    on_b: Vec3  # in b's frame
    arm: Vec3  # from b's origin, in world axes
    opening: Vec3  # from the point on a to the point on b, in world axes
    gap: float  # m
    force: float  # N: where the next solve starts
    approach: float  # m/s at which it was due to land in the last interval, or 0
    absorbed: float  # N s that the landing has taken so far


@record
class Manifold:
    """A region of contact with one normal."""

    normal: Vec3  # in world axes
    own_normal: Vec3  # in the frame of the body that carries it
    carried_by_b: bool
    may_close: bool  # within this step
    count: int
    spread: float  # the region's mean distance from its middle, over that of its corners
    area: float  # m², where the surfaces lie flush
    surface_velocity: Vec3  # m/s of b's surface against a's, from deformation alone
    friction: Vec3  # N on b
    twist: float  # N: the torque about the normal, over the region's mean radius
    rolling: Vec3  # N m on b
    bonded: bool
    points: Annotated[Inline[ContactPoint], MOST_POINTS]


@record
class Simplex:
    """Points of two pieces whose differences span the closest feature (Gilbert, Johnson and Keerthi)."""

    count: int
    on_a: Annotated[Inline[Vec3], 4]
    on_b: Annotated[Inline[Vec3], 4]


@record
class Pair:
    a: int  # the larger body
    b: int
    links: bool  # its bodies may act on each other within this step
    may_close: bool  # some manifold may
    glued: bool
    stamp: int  # the survey in which it was last updated; 0 for never
    gap: float  # m, at least
    closing: float  # m/s: the fastest that a point will land within this step
    size: float  # m: the smaller body's
    reach: float  # m: what its manifolds allow for blows
    manifolds: List[Manifold]
    offset: Vec3  # from a's origin to b's, in world axes

    # The last search: b's pose in a's frame, and what was learnt.
    searched_position: Vec3
    searched_rotation: Quat
    searched_gap: float  # m
    searched_to: float  # m: nothing nearer than this was left out
    axis: Vec3  # the best separating direction, in a's frame
    vertex_a: int  # the hulls' supports along it
    vertex_b: int
    simplex: Simplex  # each point in its own body's frame


@record
class Watch:
    """The little that must be read of every pair in every step."""

    a: int  # -1 if the pair is not in use
    b: int
    safe_until: float  # m: the bodies cannot touch before their odometers add up to this


@record
class Neighbours:
    """Two movable bodies, between which a blow might pass."""

    a: int
    b: int
    gap: float  # m


@record
class Impact:
    time: float  # s
    a: int
    b: int
    point: Vec3
    normal: Vec3
    impulse: float  # N s
