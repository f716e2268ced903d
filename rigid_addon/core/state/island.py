"""One island, as the stages of an interval hand it on. Each record is named for the stage that writes it."""

from typing import Annotated

from ..compiled.records import BY_REFERENCE, List, Short, record
from ..math.algebra import Twist, Vec3
from ..math.sorting import Entry
from .contacts import Impact, Manifold, Pair, Shock
from .problem import Problem


@record
class Members:
    bodies: List[int]  # those that are awake
    sleepers: List[int]  # the rest, which are as walls to them
    pairs: List[int]
    joints: List[int]
    movers: List[int]  # the dynamic bodies, by slot
    has_failure: bool  # one has gone non-finite in this step


# Kinds of look at an island's pairs.
FIRST_LOOK = 0  # in an attempt at a step, which saves their manifolds or puts them back
LATER_LOOK = 1
MENDING = 2  # at those that outran their margins
SECOND_LOOK = 3  # at those that were found to have covers


@record
class Plan:
    """How much effort the island gets in this interval."""

    elapsed: float  # s of the step gone
    intervals: int  # how many that took
    attempts: int  # at this one, so far
    horizon: float  # s for which its contacts are found
    crowding: float  # as `coarseness`, but by the number of pairs, for the narrow phase; 0 outside any island
    look: int  # the kind that the narrow phase is taking
    looks: int  # how many it has taken
    is_mending: bool  # only the pairs that outran their margins need to be found again
    next_limit: float  # s until a joint reaches one
    interval: float  # s
    haste: float  # 1/s: as in State, for the next interval
    least_coarseness: float  # that of the heap in which its sleepers came to rest
    sleeping_weight: float  # N: theirs, which may bear on it
    coarseness: float  # from near 0 for a body on its own, up to 1
    stops_for_impacts: bool
    looseness: float  # √ of how fast its contacts move against how fast its bodies do, when they last moved
    noise: float  # sizes per second: an error that would be lost in the island's own motion
    tolerance: float  # sizes per second, for lasting contact
    surprise: float  # as in Problem, for its kicks
    slop: float  # sizes of overlap that are not pushed apart
    recovery: float  # sizes per second: the fastest that a kick may work such overlap off
    scale: float  # at least 1: how many times the usual limits on work it has
    heap_scale: float  # the same, or that of the heap in which its sleepers came to rest
    leniency: float  # from 1 to 1.6: times the usual limits, for its worst contact
    wealth: float  # from 1 down to 0 as its savings run out
    funds: float  # work that the solver has left for this step
    budget: float  # and for this interval
    credit: float  # as in Problem, for its kicks
    opening_funds: float
    opening_budget: float
    work: float  # that intervals have taken, apart from the solver's
    distress: float  # 1 after a solve fell visibly short, and down to 0 as steps converge again
    shortfall: float  # sizes: the most by which a kick of this step has missed its tolerance
    rushed: bool  # the budget called for an interval that was longer than is safe


@record
class Survey:
    """What the contacts of one block, or all the island's constraints, say about it."""

    overlap: float  # sizes: the deepest
    motion: float  # √(sizes per second): the sum over the contacts that touch, of their relative speeds
    pace: float  # likewise, of the speeds of their bodies
    touching: float  # how many those are
    fastest: float  # m/s: of the points that may land
    blow: float  # sizes per second: the same or, for a large island, what is typical of its parts
    turning: float  # 1/s: the intervals a second that turns call for, to be safe
    sliding: float  # to be steady
    rocking: float  # to follow the vibrations that loads on contacts set up
    whipping: float  # and those of taut joints
    swinging: float  # to be smooth


@record
class Forecast:
    """Likewise, of the impacts to come."""

    soonest: float  # s
    longest: float  # s: the longest interval that is safe


@record
class Load:
    """What the island's stiffness is set by."""

    mass: float  # kg
    acceleration: float  # m/s²
    radius: float  # m, about its centre of mass
    gravity: float  # m/s²: the strongest on any body
    size: float  # m: the bodies' mean


@record
class Heft:
    """Sums over a ticket's bodies, for the load. Places are counted from the island's first body."""

    mass: float  # kg
    weight: float  # N
    moment: Vec3  # kg m
    second_moment: float  # kg m²
    size: float  # m
    gravity: float  # m/s²: the strongest


@record
class Memory:
    """What a ticket's bodies bring to a step from the last, as in State: sums, and then the greatest."""

    surprise: float
    looseness: float
    savings: float
    haste: float
    most_haste: float
    distress: float
    lag: float


@record
class Contact:
    """The manifold in a lane. An empty lane repeats its block's first, so that all can be read alike."""

    pair: Annotated[Pair, BY_REFERENCE]
    manifold: Annotated[Manifold, BY_REFERENCE]
    count: Short  # of points; 0 in an empty lane
    rebounds: Short
    round: Short  # the last whose cluster it was in


LOCK, LOWER_LIMIT, UPPER_LIMIT, SPRING, MOTOR, STEADIER = range(6)


@record
class JointRow:
    """What a row of the problem stands for."""

    joint: int
    axis: int
    kind: int
    value: float  # the coordinate, at the start of the interval
    carried: float  # its speed from kinematic bodies
    length: float  # 1 for an angle, else the joint's size in m


@record
class Source:
    """Where a contact's manifold is."""

    pair: Short
    manifold: Short


@record
class Constraints:
    sources: List[Source]  # one for each edge of the problem
    contacts: List[Contact]  # by lane
    joint_rows: List[JointRow]
    joint_starts: List[int]  # each joint's first row, and then their number
    surveys: List[Survey]
    survey: Survey
    hefts: List[Heft]
    load: Load


@record
class Blow:
    slot: int
    time: float  # s into the interval
    change: Twist  # of velocity


@record
class Echo:
    """How far the kicks a of a ticket's bodies repeat their last, b."""

    repeated: float  # aᵀ M b
    whole: float  # aᵀ M a
    is_supported: bool  # any of them


@record
class Paths:
    """How the bodies move through the interval, by slot. Until the kick, a displacement at time t is

    push + offset + velocity × t + trend × t²/2.
    """

    lag: float  # s by which the velocities are behind its start
    opening_lag: float  # s: the most by which any body's were, before it was attempted
    kick: float  # s over which the solve in hand acts
    trends: List[Twist]
    pushes: List[Twist]  # what removes overlap
    offsets: List[Twist]  # what makes up for the blows' coming after its start
    blows: List[Blow]
    ballast: List[float]  # times its own inertia that a body has in the solve in hand
    has_ballast: bool  # any body
    safe_share: float  # of the pushes
    unkicked: List[Twist]  # velocities, before gravity and lasting contact
    miss: float  # sizes by which the joints would still part, on their curved paths
    echoes: List[Echo]
    steady: float  # the share of the kicks that goes on as trends
    sample: int  # the number of the one that is being taken
    to_come: List[Twist]  # the changes of velocity from the blows after that
    early: List[Twist]  # and what all blows lack of having acted from the start until then


@record
class Cluster:
    """The impacts of one territory, and what the round in hand reaches."""

    territory: int
    queue: List[Entry]  # lanes, by when they are due
    budget: float  # work
    round: int
    time: float  # s into the interval
    slots: List[int]
    lanes: List[int]
    joints: List[int]
    struck: int  # how many of its lanes were due: the first
    speed: float  # m/s: the fastest of those
    size: float  # m: the least
    restitution: float  # the greatest
    has_broken: bool  # a joint, in the latest solve
    trespasses: bool  # the round needs something that is not its territory's alone
    problem: Problem

    # What it has to hand on.
    deferred: List[int]  # lanes, for the whole island's turn
    blows: List[Blow]
    log: List[Impact]
    shocks: List[Shock]


WHOLE_ISLAND = 0  # as a territory


@record
class Impacts:
    forecasts: List[Forecast]
    forecast: Forecast
    neighbour_starts: List[int]  # by slot
    neighbours: List[int]  # lanes, and ~number for a joint
    homes: List[int]  # by slot: the territory that holds all its contacts
    clusters: List[Cluster]  # by territory
    joint_rounds: List[int]  # as in Contact
    places: List[int]  # by slot: its slot in its cluster's problem, or IMMOVABLE
    changes: List[Twist]  # of velocity, by slot

    log: List[Impact]
    shocks: List[Shock]
