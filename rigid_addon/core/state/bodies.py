"""A rigid body. Its frame has the origin at the centre of mass and lies along the principal axes."""

from ..compiled.records import record
from ..math.algebra import Box, Mat3, Quat, Vec3

# How a body moves.
DYNAMIC = 0  # by the laws of motion
STATIC = 1  # not at all, for ever
KINEMATIC = 2  # at the velocity and spin that it is given for each step
WAITING = 3  # not at all until something hits it, and dynamic from then on
FAILED = 4  # it went non-finite: it keeps its last good pose and touches nothing


@record
class Snapshot:
    """A body at the start of the latest step, with its velocities brought to that same instant."""

    position: Vec3
    rotation: Quat
    velocity: Vec3
    spin: Vec3


@record
class Body:
    mode: int
    collider: int
    groups: int  # a pair collides if it shares a bit
    asleep: bool
    moves: bool  # in this step
    first_joint: int  # the head of a chain through the joints that hold it, or -1

    position: Vec3  # x, m
    rotation: Quat  # q
    momentum: Vec3  # P, kg m/s
    angular_momentum: Vec3  # L, kg m²/s

    # These follow from the state; only a driven body is given its velocity and spin.
    velocity: Vec3  # m/s
    spin: Vec3  # ω, rad/s
    axes: Mat3  # R
    inverse_mass: float  # zero unless dynamic and awake
    inverse_inertia: Mat3  # R I₀⁻¹ Rᵀ, likewise

    radius: float  # m: the farthest that its surface lies from its origin
    size: float  # m: the length that its tolerances are shares of
    reach: float  # m: how far a blow might throw it off its course within this step
    backing: float  # kg behind that blow
    acceleration: Vec3  # m/s², from gravity and fields
    owed: float  # s: how far P and L lag behind x and q, as they do in a leapfrog
    absorbed: float  # J that lasting contact took from it in its last interval
    supported: bool  # a contact or a joint bore on it in the last substep

    mass: float  # kg
    moments: Vec3  # the diagonal of I₀, kg m²
    friction: float
    restitution: float
    rolling_friction: float
    glue: float  # Pa
    linear_damping: float  # 1/s
    angular_damping: float  # 1/s

    bounds: Box  # holds it throughout this step, with room to spare
    old_bounds: Box  # the bounds for which its pairs were last found
    outgrew_bounds: bool
    island: int
    slot: int  # its place in the solver's lists

    company: int  # how many bodies are in touch with it, directly or through others, itself included
    company_mass: float  # kg
    odometer: float  # m: no point of it has come farther than this, step by step
    last_position: Vec3  # when that was read
    last_rotation: Quat
    withheld: Vec3  # its acceleration, in the step in which it stops waiting

    calm: bool  # it is still enough to sleep
    still_position: Vec3  # where it has been for still_time
    still_rotation: Quat
    still_time: float  # s
    linger_position: Vec3  # likewise, with more leeway
    linger_time: float  # s
    pace: float  # m/s: its fastest point's speed in the last step
    gaining_time: float  # s for which that pace has not fallen

    snapshot: Snapshot
