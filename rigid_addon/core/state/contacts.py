"""What is known about two bodies that are near each other. Normals point from a to b."""

from typing import Annotated

from ..compiled.records import Byte, Inline, List, Short, Shorter, record
from ..math.algebra import Box, Mat3, Quat, Vec3

MOST_POINTS = 4  # enough to span any region


@record
class ContactPoint:
    on_a: Vec3  # in a's frame
    on_b: Vec3  # in b's frame
    arm: Vec3  # from b's origin, in world axes
    gap: float  # m
    force: float  # N


@record
class Manifold:
    """A region of contact with one normal. Its forces stand for its stretch, and pass on when it is found anew."""

    normal: Vec3  # in world axes
    own_normal: Vec3  # in the frame of the body that carries it
    carried_by_b: bool
    may_close: bool  # within this interval
    bonded: bool
    is_guard: bool  # it lies behind a smooth surface, ahead of a fast body
    count: Byte
    sides: Byte  # of the region
    curve: Shorter  # its number among its pair's, from 1; or 0 between flat faces
    piece_a: Short  # those that gave it its normal
    piece_b: Short
    area: float  # m², where the surfaces lie flush
    slide: float  # m that the bodies pass along each other before these points meet
    surface_velocity: Vec3  # m/s of b's surface against a's, from deformation alone
    friction: Vec3  # N on b
    twist: float  # N: the torque about the normal, over the region's mean radius
    rolling: Vec3  # N m on b
    points: Annotated[Inline[ContactPoint], MOST_POINTS]


@record
class Curve:
    """The curvatures of two surfaces at a manifold's lowest point, in 1/m and in world axes."""

    of_a: Mat3
    of_b: Mat3

    # Where the next search may start, in a's frame.
    is_alone: bool  # as in Touch
    on_a: Vec3
    normal: Vec3
    gap: float  # m
    patch_a: int
    patch_b: int
    weights_a: Vec3
    weights_b: Vec3


@record
class Simplex:
    """Points of two pieces whose differences span the closest feature (Gilbert, Johnson and Keerthi)."""

    count: int
    on_a: Annotated[Inline[Vec3], 4]
    on_b: Annotated[Inline[Vec3], 4]


@record
class Link:
    """Two bodies whose boxes meet in the broad phase, or did of late."""

    a: Short  # the larger, or -1 once they have parted
    b: Short
    pair: Short  # or -1, unless the bodies are near: they may touch within this step
    may_close: bool  # as its pair's latest update found
    is_dormant: bool  # the narrow phase has found their surfaces far apart
    apart_until: float  # m: their spheres, or those surfaces, cannot meet until their odometers add up to this


@record
class Partner:
    """A body that is near another."""

    body: Short
    pair: Short


@record
class Finding:
    """What the narrow phase has found of one of an island's pairs. These lie side by side, for later stages to scan."""

    a: Short
    b: Short
    work: float  # that its search took
    may_close: bool
    is_narrow: bool  # its margin is less than its bodies may stray unnoticed
    outran: bool  # its margin, in the latest attempt at an interval
    backs_a: bool  # b holds firm against a at some contact
    backs_b: bool
    is_meeting: bool  # it has a contact that is just found or bears nothing yet, and so may come from a seam
    count: Short  # of points, if it has just one manifold; otherwise 0


@record
class Footing:
    """Where a pair with just one manifold touches. These too lie side by side."""

    normal: Vec3
    under_a: Vec3  # from a's origin to the first point on b's surface
    under_b: Vec3  # likewise, from b's to a's
    clearance: float  # m by which that point must stand off a plane, to be sure not to land on it


@record
class Cover:
    """The plane of one body's contact with a third, which may hide the edges of the other. In a's frame."""

    covers_a: bool  # and not b
    normal: Vec3
    point: Vec3  # on the third body
    gap: float  # m


@record
class Seam:
    covers: List[Cover]  # of one pair, for a second look


@record
class Trace:
    """What the separation of two convex pieces ended on, for the next to start from."""

    axis: Vec3  # in a's frame
    vertex_a: Short  # the hulls' supports along it
    vertex_b: Short
    count: Short  # of the simplex's corners
    is_close: bool  # the gap was so small that the axis will hold for an overlap
    on_a: Annotated[Inline[Vec3], 3]  # each in its own body's frame
    on_b: Annotated[Inline[Vec3], 3]


@record
class PieceTrace:
    piece_a: Short
    piece_b: Short
    trace: Trace


@record
class Outpost:
    """A node of a's tree, in a pair's front."""

    node: Short
    triangle: Short  # among the scene's, if it is a single one that keeps its shape; or -1
    vertices: Annotated[Inline[Short], 3]  # that one's


@record
class Pair:
    """Two bodies that are near. What every look at them needs comes first, in half of the record."""

    a: Short  # the larger body, or -1 if the row is not in use
    b: Short
    link: Short  # among b's
    is_convex: bool  # both bodies are
    may_close: bool  # some manifold may
    glued: bool
    is_narrow: bool  # as in Finding
    size: float  # m: the smaller body's
    gap: float  # m, at least
    margin: float  # m: how far its bodies may stray before its manifolds no longer cover them
    offset: Vec3  # from a's origin to b's, in world axes
    bulge: float  # m: how far the smooth surfaces that it collides with stand off their meshes
    manifolds: List[Manifold]
    saved_in: int  # the number of the step at whose start it had the manifolds below
    saved_manifolds: List[Manifold]

    # The last search: b's pose in a's frame, and what was learnt.
    searched: bool
    is_restless: bool  # it was in the latest look, so the next is likely to need one too
    searched_position: Vec3
    searched_rotation: Quat
    searched_gap: float  # m
    searched_to: float  # m: nothing nearer than this was left out
    curves: List[Curve]
    trace: Trace  # of the wrappers

    front: List[Outpost]  # they hold all of a that is within the box below
    front_box: Box
    piece_traces: List[PieceTrace]


@record
class Impact:
    time: float  # s
    a: int
    b: int
    point: Vec3
    normal: Vec3
    impulse: float  # N s
    attempt: int  # at its step


@record
class Shock:
    """A blow that may be more than a body can bear."""

    time: float  # s
    body: int
    energy: float  # J
    site: Vec3  # where it comes in, in the body's frame
    heading: Vec3  # into the body, likewise

    # The bodies that the blow is between, of which one may be the world, and the impact that dealt it.
    a: int
    b: int
    point: Vec3
    normal: Vec3
    attempt: int  # at its step
    witness: int  # a body that it moved
