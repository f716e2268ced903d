"""A rigid body, as one row in each of several tables. Its frame lies at the centre of mass, on the principal axes."""

import math

from ..compiled.decorators import inlined_kernel, kernel
from ..compiled.records import record
from ..math.algebra import Box, Mat3, Pose, Quat, Twist, Vec3, matrix, norm, unit

# How a body moves.
DYNAMIC = 0  # by the laws of motion
STATIC = 1  # not at all, for ever
KINEMATIC = 2  # at the velocity and spin that it is given for each step
WAITING = 3  # not at all until something hits it, and dynamic from then on
FAILED = 4  # it went non-finite: it keeps its last good pose and touches nothing
ABSENT = 5  # it has no box in the broad phase, so nothing meets it


@record
class Body:
    """What it is. A step only reads this."""

    collider: int
    groups: int  # a pair collides if it shares a bit
    rank: int  # its place in the order in which bodies are solved

    mass: float  # kg
    moments: Vec3  # the diagonal of I₀, kg m²
    friction: float
    restitution: float
    rolling_friction: float
    glue: float  # Pa
    is_wet: bool  # its glue is to bond with what it touches now
    surface_velocity: Vec3  # m/s, in its own frame: its surface moves so, as far as that is along itself
    bearable_energy: float  # J: a blow with more is reported as a shock; or 0 for none
    bearable_speed: float  # m/s: if it is also faster than this
    linear_damping: float  # 1/s
    angular_damping: float  # 1/s
    acceleration: Vec3  # m/s², from gravity, fields and following
    angular_acceleration: Vec3  # rad/s², from following. A torque would spin a thin body up as it turned under it

    radius: float  # m: the farthest that its surface lies from its origin
    swing_radius: float  # m: the same, or 0 for a sphere, whose surface no turn moves
    is_round: bool  # about its z axis, so that a turn about that moves none of its surface
    size: float  # m: the length that its tolerances are shares of
    thickness: float  # m: half the width of its thinnest piece


@record
class State:
    """All that changes as its island advances. A copy from the start of the step lets that be taken back."""

    mode: int
    position: Vec3  # x, m
    rotation: Quat  # q
    momentum: Vec3  # P, kg m/s
    angular_momentum: Vec3  # L, kg m²/s
    lag: float  # s by which P and L are behind x and q, as they are in a leapfrog

    # These follow from the above; only a kinematic body is given its velocity and spin.
    velocity: Vec3  # m/s
    spin: Vec3  # ω, rad/s
    swing_rate: float  # rad/s: the part of that which moves its surface
    axes: Mat3  # R
    inverse_mass: float  # zero unless dynamic
    inverse_inertia: Mat3  # R I₀⁻¹ Rᵀ, likewise

    # What the last interval has taught the next.
    supported: bool  # a contact or a joint bore on it
    kick: Twist  # the acceleration that it had
    trend: Twist  # the part of that which is steady
    stray_speed: float  # m/s: how far its velocity may prove wrong
    stray_push: float  # m: how far a push may move it, however short the interval
    haste: float  # 1/s: the fewest intervals a second that are likely to be safe
    surprise: float  # as in Problem
    looseness: float  # as in Plan
    distress: float  # as in Plan
    spent: float  # work that its wages have yet to make up


@inlined_kernel
def is_movable(state: State) -> bool:
    return state.mode == DYNAMIC or state.mode == WAITING


@inlined_kernel
def free_acceleration(body: Body) -> Twist:
    """What it has while nothing touches it."""
    return Twist(body.acceleration, body.angular_acceleration)


@inlined_kernel
def pose_at(state: State, elapsed: float) -> Pose:
    """Islands move their own bodies, but a kinematic body serves many, each at its own time within the step."""
    if state.mode != KINEMATIC or elapsed == 0:
        return Pose(state.position, state.rotation)
    return _pose_ahead(state, elapsed)


@inlined_kernel
def axes_at(state: State, elapsed: float) -> Mat3:
    return matrix(pose_at(state, elapsed).rotation) if state.mode == KINEMATIC else state.axes


@kernel
def _pose_ahead(state: State, elapsed: float) -> Pose:
    half_angle = norm(state.spin) * elapsed / 2
    turn = Quat(math.cos(half_angle), unit(state.spin) * math.sin(half_angle))
    return Pose(state.position + state.velocity * elapsed, turn * state.rotation)


@record
class Envelope:
    """How far a body departs, within a step, from going straight on without turning."""

    stray: float  # m, of its centre
    swing: float  # m, of its surface about that


@record
class Proxy:
    """A body in the broad phase."""

    centre: Vec3  # as the step begins
    rotation: Quat  # likewise
    path: float  # m that its surface has moved or grown so far, at most
    travel: Vec3  # in the step, if it goes straight
    radius: float  # m
    reach: float  # m from that path, within its envelope
    envelope: Envelope  # as allowed for
    moves: bool  # in this step, so far as was known when it began
    box: Box  # holds the envelope, with room to spare
    old_box: Box  # the box for which its pairs were last found
    outgrown: bool
    wariness: float  # the share of its travel that its envelope allows for, since its island was done again of late


@record
class Outcome:
    """What came of the latest step for a body."""

    envelope: Envelope  # as it turned out
    attempt: int  # the last in which its island was advanced
    is_newcomer: bool  # it has asked to come in, and has not been turned away
    strayed: bool  # from its margin, in the latest interval
    unconverged: bool  # its island ran out of budget with a visible error
    coarseness: float  # of its island's plan
    heap_scale: float  # likewise
    grip: float  # N, if it slept: the most friction that a contact with a body that was awake could have borne
    jolt: Twist  # N s and N m s, if it slept: its imbalance, summed over the intervals


@record
class Rest:
    asleep: bool
    calm: bool  # it is still enough to sleep
    position: Vec3  # where it has been for `time`
    rotation: Quat
    time: float  # s
    pace: float  # m/s: its fastest point's speed in the last step
    gaining_time: float  # s for which that pace has not fallen
    coarseness: float  # of the plan that it was last watched under
    heap_scale: float  # likewise
    leeway: float  # m that it may wander and still be calm
    overlap: float  # m: the deepest that it was inside another body in its last interval, if that was visible
    imbalance: Twist  # N and N m: how the forces on it have changed while it slept


@record
class Sample:
    """A body at a moment that the caller has asked for."""

    position: Vec3
    rotation: Quat
    velocity: Vec3
    spin: Vec3


@record
class Mesh:
    frame: Pose  # the body's, within the mesh
    pose: Pose  # the mesh's, in the world
    body: Pose  # the body's pose that this is for
