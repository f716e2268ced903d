"""An island's contacts and joints, laid out for solving.

In a manifold's own frame, z is the normal, and the relative motion of its bodies falls into two triples:
the press (v_z, ω_x, ω_y), which the normal impulses act on, and the slip (v_x, v_y, ω_z), which friction acts on.
"""

from typing import Annotated

from ..compiled.records import BY_REFERENCE, Inline, List, record, wide_record
from ..math.algebra import Mat3, Twist, Vec3
from .contacts import MOST_POINTS, Manifold, Pair

OPEN = -1e30  # m/s: a target that any motion meets


@wide_record
class Impulses:
    """N s on body b."""

    normal: Annotated[Inline[float], MOST_POINTS]
    friction: Vec3  # along x, along y, and the twist over the manifold's mean radius
    twist: float  # N m s about the manifold's origin, from all of the friction
    rolling: Vec3  # N m s, as a press


@wide_record
class Row:
    """A contact point at (x, y)."""

    lever: Vec3  # (1, y, -x): it opens at lever · press
    response: Vec3  # the change in the press from a unit impulse
    mass: float  # kg
    target: float  # m/s: the least at which it may open


@wide_record
class Block:
    """Patches that share no body, one in each lane. This is all that a sweep reads."""

    a: int  # slots
    b: int
    rows: int  # in lane 0: the most that any lane has
    rolls: bool  # in lane 0: whether any lane has rolling friction
    frame: Mat3  # world to manifold
    arm_a: Vec3
    arm_b: Vec3
    inverse_mass_a: float
    inverse_mass_b: float
    inverse_inertia_a: Mat3
    inverse_inertia_b: Mat3
    slip_per_press: Mat3  # the change in the slip from a unit impulse of each kind
    slip_per_slip: Mat3
    friction: float
    points: float  # how many
    spread: float
    rolling: float  # m: the greatest rolling torque over the normal force
    least_impulse: float  # N s at each point: negative where glue can pull
    slip_target: Vec3
    bond: float  # N that glue can pull with at each point
    error_weight: float  # 1/(kg m²): turns an energy into the square of sizes per second
    impulses: Impulses
    row: Annotated[Inline[Row], MOST_POINTS]
    gap: Annotated[Inline[float], MOST_POINTS]  # m, at the start of the interval
    absorbed: Annotated[Inline[float], MOST_POINTS]  # N s, over the interval's finished substeps
    press_per_press: Mat3
    forces: Impulses  # N, from the last interval
    bend: Vec3  # m/s², as a slip: how the paths of the two touching points curve apart
    bond_slip: Vec3  # how far the glue has already slipped
    opened: Vec3  # a press and a slip, left here by a stage that goes on lane by lane
    slipped: Vec3
    load: float  # N s, and the shape of the manifold that bears it, for the direct solver
    shape: Vec3


@record
class Ticket:
    """A manifold that is waiting for its seat."""

    pair: Annotated[Pair, BY_REFERENCE]
    manifold: Annotated[Manifold, BY_REFERENCE]
    count: int
    a: int  # slots
    b: int
    tier: int  # 0 between moving bodies, 1 against a sleeper, 2 against a wall
    key: int  # for sorting by colour, then by number of points


@record
class Seat:
    """A manifold's place in a block, and what the stages between the sweeps know about it."""

    count: int  # of points; 0 in an empty lane
    pair: Annotated[Pair, BY_REFERENCE]
    manifold: Annotated[Manifold, BY_REFERENCE]
    a: int  # slots
    b: int
    size: float  # m
    restitution: float
    pull: float  # m/s²: the acceleration that closes it, so far as can be foreseen
    least_bounce: float  # m/s: a slower rebound could not be seen
    least_impact: float  # m/s: a slower landing is left to lasting contact
    weight: float  # N, of the lighter body
    loaded: int  # a bit for each point that carries enough to count as a support
    bearing: int  # for each that carries anything
    landed: int  # for each that lasting contact has begun to stop: a crowd cannot wait for each impact's own moment
    struck: int  # for each that is in the impact
    landing: Annotated[Inline[float], MOST_POINTS]  # m/s at which each is due to land in this step, or 0


@record
class Report:
    """What a task found in one block. Adding these up in order keeps the bits the same on any number of threads."""

    energy: float  # J: the size of a sweep's correction
    error: float  # 1/s²: the same, as the square of sizes per second
    work: float  # J
    banked: float  # J
    struck: bool
    rebounds: bool
    overlap: float  # the deepest, in sizes
    next_impact: float  # s
    next_violence: float  # s
    restitution: float
    load: float  # the greatest, over the weight of the lighter body that bears it
    fastest: float  # sizes per second, of the points that strike
    liveliness: float  # sizes per second: the fastest relative motion at a manifold
    stress: float  # 1/s²: the sum of the loads, each over the mass and size of that body


@wide_record
class Momentum:
    """The memory of the conjugate-gradient acceleration."""

    last: Impulses
    direction: Impulses


LOCK, LOWER_LIMIT, UPPER_LIMIT, SPRING, MOTOR, STEADIER = range(6)


@record
class Equation:
    """speed + softness × impulse = target, while the impulse is within its bounds."""

    joint: int
    axis: int
    kind: int
    a: int  # slots
    b: int
    along_a: Twist  # speed = along_b · (v_b, ω_b) - along_a · (v_a, ω_a)
    along_b: Twist
    length: float  # 1 for an angle, else the joint's size in m
    target: float
    softness: float
    least: float
    most: float
    firmness: float  # a share of the usual stiffness
    weight: float  # its stiffness in the direct solve
    impulse: float
    residual: float
    change: float
    fallback: float  # the impulse at the last guess that fitted
    holds: bool
    last: float  # as in Momentum
    direction: float


@record
class Link:
    slot: int
    next: int  # of the same body, or -1


@record
class Skyline:
    bodies: int  # slots from this one on cannot move
    first_links: List[int]  # by slot
    links: List[Link]
    slots: List[int]  # last rank first
    ranks: List[int]  # by slot, or -1
    first_columns: List[int]
    row_starts: List[int]  # entry (row, column) is matrix[row_starts[row] + column]
    entries: int
    matrix: List[float]
    unknowns: List[float]
