"""A thread's working space: one island at a time."""

from ..compiled.records import List, record
from ..compiled.team import Member
from ..math.algebra import Mat3, Twist
from .contacts import Impact
from .search import Search
from .solver import Block, Equation, Momentum, Report, Seat, Skyline, Ticket


@record
class Island:
    """Bodies that may act on each other within this step."""

    first_body: int  # in the scene's island_bodies
    body_count: int
    first_pair: int
    pair_count: int
    first_joint: int
    joint_count: int
    just_woken: bool  # some of it, whose pairs have therefore not been updated


@record
class Workspace:
    member: Member
    search: Search
    new_pairs: List[int]
    impacts: List[Impact]

    bodies: List[int]
    pairs: List[int]
    joints: List[int]
    elapsed: float  # s of this step that the island has been through
    intervals: int  # how many that took
    contacts_stale: bool
    interval: float  # s
    substep: float  # s
    drifted: float  # s of the interval gone
    kick: float  # s over which the current solve's forces act
    rescale: float  # this kick over the last
    first_round: bool  # of the impacts at this instant
    frictionless: bool

    # A slot for each body, then one for each use of a body that the island cannot move.
    velocities: List[Twist]
    earlier: List[Twist]  # velocities, before the current solve
    launched: List[Twist]  # velocities, as the leapfrog began
    initial: List[Twist]  # velocities, as P and L have them
    shifts: List[Twist]  # displacements, so far in this interval
    pushes: List[Twist]  # the part of those that removes overlap
    borne: List[bool]  # whether a contact or a joint bore on it in the last substep
    inverse_masses: List[float]
    inverse_inertias: List[Mat3]

    tickets: List[Ticket]
    seats: List[Seat]
    colours_taken: List[int]  # a bit for each, by slot
    key_starts: List[int]
    colour_starts: List[int]  # in blocks
    first_block: int  # of the colour in hand
    blocks: List[Block]
    reports: List[Report]

    momenta: List[Momentum]
    last_velocities: List[Twist]
    velocity_directions: List[Twist]

    equations: List[Equation]  # the joints'
    skyline: Skyline
    factored: bool
    width: float  # of the skyline with the contacts in it, in bodies; 0 until that is asked
    tolerance: float  # sizes per second
    heaviest_load: float  # as in Report
    liveliness: float
    restitution: float  # the greatest, of the manifolds that have just struck
    company: int  # bodies in touch with the island, sleepers included
    just_woken: bool
    glued: bool
    looks: int  # intervals of this step that have ended at once, to look again
    mean_stress: float
