"""The one general joint: six coordinates of frame b in frame a, each free, limited, locked, sprung or driven.

Axes 0 to 2 are the offsets along a's x, y and z. Axis 3 is the twist about x, counted through any number of
turns. Axes 4 and 5 are the swings about y and z, and hold within half a turn.
"""

from typing import Annotated

from ..compiled.records import Inline, record
from ..math.algebra import Quat, Vec3

AXES = 6
TWIST = 3


@record
class Axis:
    """In m, N and kg along an axis; in rad, N m and kg m² about one."""

    low: float  # -inf for no limit; equal to high for a lock
    high: float
    stiffness: float
    damping: float
    rest: float  # where the spring is relaxed
    motor_speed: float
    motor_force: float  # the greatest; 0 for no motor


@record
class JointState:
    twist: float  # rad, as last measured, which keeps the count of turns
    force: Vec3  # N on b, in the last interval
    motor_forces: Annotated[Inline[float], AXES]
    broken_at: float  # s; inf while it holds


@record
class Joint:
    a: int  # bodies, of which one may be the world
    b: int
    next_of_a: int  # the next joint that holds body a, or -1
    next_of_b: int
    anchor_a: Vec3  # in the body's frame
    frame_a: Quat
    anchor_b: Vec3
    frame_b: Quat
    radial: bool  # axis 0 is the distance between the anchors, as for a rope; axes 1 and 2 must be free
    axes: Annotated[Inline[Axis], AXES]
    collide: bool  # whether its bodies collide while it holds

    break_force: float  # N; inf for never
    break_torque: float  # N m
    break_impulse: float  # N s, in one impact

    state: JointState
    start: JointState  # of this step
