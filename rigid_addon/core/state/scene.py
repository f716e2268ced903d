"""Everything that a step reads and writes."""

from typing import Annotated

from ..compiled.records import Inline, List, Short, record
from ..compiled.team import Team
from ..math.algebra import Quat, Vec3
from .bodies import Body, Mesh, Outcome, Proxy, Rest, Sample, State
from .contacts import Impact, Link, Pair, Partner, Shock
from .joints import Joint
from .shapes import Collider, Face, Hull, Node, Patch, Quartet, Spoke, Triangle
from .workspace import Workspace

PAIRS, SOLVE = range(2)
NOWHERE = -1  # in place of an island's number


@record
class District:
    """Bodies of neighbouring ranks, whose pairs get rows close together. Large scenes wait on memory."""

    spare_pairs: List[int]


@record
class Odometer:
    """How far a body has moved or grown in all, and may within its envelope."""

    of_sphere: float  # m
    of_surface: float  # m
    round: int  # the latest for which its envelope has changed


@record
class Neighbours:
    links: List[Link]  # with larger bodies
    partners: List[Partner]  # in order of rank. A static body lists none.


@record
class BroadPhase:
    proxies: List[Proxy]
    odometers: List[Odometer]
    neighbours: List[Neighbours]
    hierarchy: List[Node]
    outgrown: List[int]  # bodies
    outgrown_since_build: int
    round: int  # of the mid phase
    only_opens: bool  # in this round
    districts: List[District]


# What a body is to the islands.
FIXED = 0  # it cannot be pushed, and stands still
DRIVEN = 1  # it cannot be pushed, and moves
SLEEPER = 2
WAITER = 3  # it waits for a hit
MOVER = 4


@record
class Islander:
    """The little of a body that grouping needs, which goes through them all on one thread."""

    rank: Short
    role: Short
    island: Short  # the latest in this step, or NOWHERE
    is_due: bool  # it has the step to do, or to do again
    is_reached: bool  # by the grouping in hand
    is_calm: bool  # these two are for sleep
    is_moving: bool
    shake: float  # N s: the most momentum that may reach it in this step
    faintest: float  # N s: the least that could move it


@record
class Islands:
    """Bodies that are awake and may act on each other within this step, with the sleepers that border on them."""

    islanders: List[Islander]  # by body
    parents: List[int]  # the union-find forest
    queue: List[int]  # bodies whose neighbours are still to be reached
    first: int  # the number of the first island of this attempt
    starts: List[int]  # by island
    bodies: List[int]  # island by island: in order of rank, until a large one is laid out
    layout: List[int]  # all bodies, in the order in which threads share them out. No result depends on it.
    slots: List[int]  # by body: its place in its island's problem, or IMMOVABLE
    moods: List[int]  # by island
    majorities: List[int]  # likewise: of its calm bodies over the rest
    has_escapee: bool  # some body has left its envelope in this attempt


@record
class Frame:
    """One row of a motion, by body. The poses are those of the meshes."""

    positions: List[Vec3]
    rotations: List[Quat]
    velocities: List[Vec3]
    spins: List[Vec3]


@record
class Scene:
    team: Team

    time: float  # s
    step: float  # s
    usual_step: float  # s: the length of one that nothing cuts short
    number: int  # of this step
    attempts: int  # at it, so far
    redo: bool  # some island has to do it again
    awake: int  # how many bodies it has left awake
    unshared: int  # the bodies of its largest island that had to make do with one thread
    logs_impacts: bool
    impacts: List[Impact]
    logs_shocks: bool
    shocks: List[Shock]  # in this step
    first_added: int  # the first of the bodies that were added last
    sample_times: List[float]  # s into this step, in order
    samples: List[Sample]  # time by time, one for each body

    meshes: List[Mesh]
    frame: Frame
    ticks: Annotated[Inline[int], 2]  # of the processor's clock, spent on each kind of work

    # One row for each body, and a last one for the world, which is what a joint with one body holds on to.
    bodies: List[Body]
    states: List[State]
    starts: List[State]  # as this step began
    outcomes: List[Outcome]
    rests: List[Rest]
    first_joints: List[int]  # the head of a chain through the joints that hold it, or -1
    order: List[int]  # the bodies by rank, without the world
    newcomers: List[int]  # bodies that were absent, and may stay only if they are inside nothing
    joints: List[Joint]

    colliders: List[Collider]
    hulls: List[Hull]
    faces: List[Face]
    corners: List[Short]  # vertices, face by face
    spoke_starts: List[Short]  # by vertex
    spokes: List[Spoke]
    triangles: List[Triangle]
    patches: List[Patch]
    vertices: List[Vec3]
    quartets: List[Quartet]
    vertex_velocities: List[Vec3]

    broad_phase: BroadPhase
    pairs: List[Pair]
    islands: Islands
    workspaces: List[Workspace]
