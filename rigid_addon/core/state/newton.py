"""The working space of Newton's method."""

from ..compiled.records import List, record
from ..math.algebra import Mat3, Twist, Vec3
from ..math.sorting import Entry
from ..math.spatial import Mat6


@record
class Row:
    """One equation, whose speed is along_b · (v_b, ω_b) - along_a · (v_a, ω_a)."""

    a: int  # slots
    b: int
    along_a: Twist
    along_b: Twist
    lever: float  # 1 for a row in m/s; for one in rad/s, a length in m that makes it comparable
    target: float
    driven: float  # the part of the target that something outside the island pays for
    softness: float
    least: float
    most: float
    impulse: float

    previous: float  # as in Block

    # Within a pass the impulse is the trial, base - gain × speed, cut to its bounds.
    base: float
    gain: float
    trial: float
    rate: float  # of the speed, along the search direction
    is_free: bool  # the trial is within the bounds
    in_pattern: bool


@record
class Cone:
    """Three equations whose impulses share one bound on their length: a slice of the friction cone.

    Their speeds are linear (v_b - v_a) + angular_b ω_b - angular_a ω_a. The rest is as in Row.
    """

    a: int
    b: int
    linear: Mat3
    angular_a: Mat3
    angular_b: Mat3
    bound: float
    impulse: Vec3
    base: Vec3
    gain: float
    trial: Vec3
    rate: Vec3
    slides: bool
    slope: Mat3  # of the impulse against the trial
    guess: Vec3  # the impulse that the last slope foretold


@record
class Factor:
    """A sparse symmetric matrix of blocks, one row and column for each body, and then its Cholesky factor."""

    neighbours: List[List[int]]  # by slot: the pattern, which ordering uses up
    marks: List[int]
    queue: List[Entry]
    order: List[int]  # slots, first to be eliminated first
    ranks: List[int]  # by slot: the place in that order
    column_starts: List[int]  # by rank
    rows: List[int]  # slots, column by column, in order of rank; a column begins with its diagonal
    blocks: List[Mat6]
    work: float  # that one factorisation takes


@record
class Newton:
    bodies: List[int]  # slots
    rows: List[Row]
    sources: List[int]  # for each of the first, which are the joints': its number in the problem
    cones: List[Cone]
    momenta: List[Twist]  # by slot: M (v - v*)
    imbalances: List[Twist]  # Jᵀ λ - M (v - v*), which is downhill
    loads: List[float]  # N s
    steps: List[Twist]
    fallback: List[Twist]  # velocities, as the last pass left them
    factor: Factor
    accuracy: float  # of the load on a body: the imbalance that may be left
    gain: float  # kg: the most that a row may have in this pass
    most_gain: float  # kg: and in any, or rounding would show in the answer. Further passes make up the rest.
    iterations: int  # so far, in all passes
    most_iterations: int
    may_give_up: bool  # when the budget is spent
    succeeded: bool
    is_ordered: bool
    is_factored: bool
