"""Everything that a step reads and writes."""

from typing import Annotated

from ..compiled.records import Inline, List, record
from ..compiled.team import Team
from ..math.algebra import Vec3
from .bodies import Body, Mesh, Outcome, Proxy, Rest, Sample, State
from .contacts import Impact, Link, Pair, Shock, Tag
from .joints import Joint
from .shapes import Collider, Face, Hull, Node, Patch, Quartet, Spoke, Triangle
from .workspace import Workspace

PAIRS, SOLVE = range(2)
NOWHERE = -1  # in place of an island's number


@record
class District:
    """Bodies of neighbouring ranks, whose links and pairs get rows close together. Large scenes wait on memory."""

    spare_links: List[int]
    spare_pairs: List[int]


@record
class BroadPhase:
    proxies: List[Proxy]
    odometers: List[float]  # m, by body: how far its swept sphere has moved or grown in all
    hierarchy: List[Node]
    outgrown: List[int]  # bodies
    outgrown_since_build: int
    links: List[Link]
    tags: List[Tag]  # one for each pair
    districts: List[District]


@record
class Shake:
    """Momentum that spreads through an island, in N s."""

    most: float  # that may reach a body in this step
    faintest: float  # that could move it


@record
class Islands:
    """Groups of bodies that may act on each other within this step. Only those that are awake are listed."""

    ranks: List[int]  # by body: its own, plus the number of bodies if it cannot move
    parents: List[int]  # the union-find forest, by rank
    numbers: List[int]  # by body
    starts: List[int]  # by island
    bodies: List[int]  # island by island: in order of rank, until a large one is laid out
    layout: List[int]  # all bodies, in the order in which threads share them out. No result depends on it.
    pair_starts: List[int]  # by rank
    pairs: List[int]  # the near ones, each under the first of its bodies that can move
    partners: List[int]  # for each of those, the other's entry in `ranks`
    shakes: List[Shake]  # by rank
    slots: List[int]  # by body: its place in its island's problem, or IMMOVABLE
    taking_large: bool


@record
class Scene:
    team: Team

    time: float  # s
    step: float  # s
    usual_step: float  # s: the length of one that nothing cuts short
    number: int  # of this step
    attempts: int  # at it, so far
    redo: bool  # some island has to do it again
    logs_impacts: bool
    impacts: List[Impact]
    logs_shocks: bool
    shocks: List[Shock]  # in this step
    first_added: int  # the first of the bodies that were added last
    sample_times: List[float]  # s into this step, in order
    samples: List[Sample]  # time by time, one for each body

    meshes: List[Mesh]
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
    corners: List[int]  # vertices, face by face
    spoke_starts: List[int]  # by vertex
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
