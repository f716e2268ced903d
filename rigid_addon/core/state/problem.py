"""A problem in velocities: bodies, and the contacts and joints between them. Every equation in it has one form,

    speed + softness × impulse = target,   for as long as the impulse is within its bounds.

In a contact's own frame z is the normal, and the relative motion of its bodies falls into two triples: the press
(v_z, ω_x, ω_y), which the normal impulses act on, and the slip (v_x, v_y, ω_z), which friction acts on.
"""

from typing import Annotated

from ..compiled.records import BY_REFERENCE, Inline, List, Short, record, wide_record
from ..math.algebra import Mat3, Symmetric, Twist, Vec3
from .contacts import MOST_POINTS
from .newton import Newton, Row

OPEN = -1e30  # m/s: a target that any motion meets
IMMOVABLE = -1  # in place of a slot


@record
class Inertia:
    mass: float  # kg
    tensor: Mat3  # kg m², in world axes
    inverse_mass: float
    inverse_tensor: Mat3
    size: float  # m


@wide_record
class Impulses:
    """N s on body b."""

    normal: Annotated[Inline[float], MOST_POINTS]
    friction: Vec3  # along x, along y, and the twist over the mean radius of the pressure
    twist: float  # N m s about the contact's origin, from all of the friction
    rolling: Vec3  # N m s, as a press


@wide_record
class Trail:
    """Likewise, without the rolling."""

    normal: Annotated[Inline[float], MOST_POINTS]
    friction: Vec3
    twist: float


@wide_record
class Point:
    """A contact point at (x, y)."""

    lever: Vec3  # (1, y, -x): it opens at lever · press
    response: Vec3  # the change in the press from a unit impulse
    mass: float  # kg, with the softness in it
    target: float  # m/s


@wide_record
class Terms:
    """The rest of a block, which few sweeps read."""

    rolling_mobility: float  # 1/(kg m²)
    rolling_target: Vec3
    previous_rolling: Vec3  # as in Block

    # What the targets are made from.
    own_friction: float  # that of its materials, which a push may set aside
    gap: Annotated[Inline[float], MOST_POINTS]  # m, at the start of the interval
    leeway: Annotated[Inline[float], MOST_POINTS]  # m by which lasting contact lets a point that is due to strike sink
    carried_press: Vec3  # the relative motion that comes from kinematic bodies and deformation
    carried_slip: Vec3
    forces: Impulses  # N, from the last interval
    bend: Vec3  # m/s², as a slip: how the paths of the two touching points curve apart
    lift: float  # m/s²: the same along the normal, between curved surfaces
    bond: float  # N that glue can pull with at each point
    bond_slip: Vec3  # how far the glue has already slipped

    # What the plan and impacts need to know.
    radius: float  # m: the smaller body's
    overlap: float  # m: the deepest, or how far glue is out of place
    roving: float  # rad/s at which the point of contact goes round a body, or the normal turns
    leverage: float  # at least 1: the radius of curvature that it rocks on, over the smaller body's own
    restitution: float
    restoring: float  # m/s²: what brings a rebound back
    least_bounce: float  # m/s: a slower rebound could not be seen
    least_impact: float  # m/s: a slower landing is left to lasting contact
    loaded: Annotated[Inline[float], MOST_POINTS]  # flags: the point carries enough to count as a support
    due: float  # s into the interval at which it will next strike, or inf


@wide_record
class Block:
    """Contacts that share no body, one in each SIMD lane. A large heap is swept as fast as memory can bring these."""

    frame: Mat3  # world to contact
    arm_a: Vec3
    arm_b: Vec3
    inverse_mass_a: float
    inverse_mass_b: float
    inverse_inertia_a: Symmetric
    inverse_inertia_b: Symmetric
    slip_per_press: Mat3  # the change in the slip from a unit impulse of each kind
    slip_per_slip: Symmetric
    size: float  # m
    count: float  # of points; 0 in an empty lane
    friction: float
    spread: float
    concern: float  # 1/(kg m²): turns the energy of a correction into its error squared
    rolling: float  # m: the greatest rolling torque over the normal force
    softness: float  # 1/kg
    least_impulse: float  # N s at each point: negative where glue can pull
    slip_target: Vec3
    stretch: Vec3  # m/s: the softness times the friction that it is anchored with
    impulses: Impulses
    a: int  # slots
    b: int
    most_points: int  # in lane 0: the most that any lane has
    rolls: bool  # in lane 0: whether any lane has rolling friction
    terms: Annotated[Terms, BY_REFERENCE]
    previous: Trail  # what the sweep before the latest ended on
    points: Annotated[Inline[Point], MOST_POINTS]  # those past `most_points` hold nothing of use


@wide_record
class Visit:
    """What a sweep hands on from stage to stage at one block."""

    a: Twist  # velocities, as it found them
    b: Twist
    old_press: Vec3
    slip: Vec3
    press: Vec3  # after the normal impulses so far
    pressed: Vec3  # the change in those
    load: float  # these two are the pressure's
    shape: Vec3
    rubbed: Vec3  # the new friction


@record
class Edge:
    """A contact that is waiting for its lane."""

    a: Short  # slots, or IMMOVABLE
    b: Short
    count: Short  # of points
    batch: Short
    colour: Short


@record
class Batch:
    """A run of blocks that one thread sweeps."""

    first: int
    first_wall: int  # those from here on hold the contacts with what cannot move
    last: int  # the one after them
    colours: int
    first_wall_colour: int
    first_region: int  # all its bodies are in the regions from this
    last_region: int  # to this
    is_settled: bool  # sweeps pass it by
    is_stale: bool  # other batches may have moved its bodies since it settled
    # Of the latest sweep. Adding these up in order keeps the bits the same on any number of threads.
    energy: float  # J: the size of its corrections
    error: float  # 1/s²: the same, as the square of sizes per second
    worst_error: float  # the most of that in one block


@record
class Problem:
    # A slot for each body. Those after them stand for all that cannot move, and stay at rest: the first is for
    # joints, and each batch has one more, so that no two threads write to one.
    count: int
    velocities: List[Twist]
    inertias: List[Inertia]
    blocks: List[Block]
    terms: List[Terms]  # one for each
    rows: List[Row]  # the joints'

    tolerance: float  # sizes per second
    noise: float  # the part of that which grows as sweeps go on, since it would be lost in the motion
    surprise: float  # the logarithm of how many times the usual iterations Newton's method took of late
    safe_error: float  # sizes per second: the most for any one contact, whatever the tolerance
    worst_share: float  # times the tolerance: the most for any one contact
    cheap: float  # work, until which it is held to less than that
    budget: float  # work
    credit: float  # work that sweeps have spent in vain on this and earlier problems, for Newton's method to match

    # Colouring
    edges: List[Edge]
    edge_in_lane: List[int]  # or -1
    height: int  # of the tree of batches
    batches: List[Batch]
    regions: List[int]  # by slot
    region_starts: List[int]  # slots
    colour_ends: List[int]  # by block: the first that may share a body with it
    colours_taken: List[int]  # a bit for each, by height and slot
    key_starts: List[int]

    # Sweeps
    height_in_hand: int
    only_walls: bool
    momentum: float  # β
    troubled: List[int]  # flags, by region: it has a contact that is still too wrong, or a joint
    in_focus: List[int]  # likewise: sweeps may change its bodies' velocities
    free: List[Twist]  # velocities, before any impulse
    previous: List[Twist]  # as in Block

    joints_hold: bool  # after the latest pass over them
    joints_alone: Newton
    whole: Newton
    newton: Annotated[Newton, BY_REFERENCE]  # whichever of those is in hand

    error: float  # sizes per second: what the solve left
    worst_error: float  # the same, at any one contact
    mean_error: float  # and over all contacts, after a sweep
    work: float
