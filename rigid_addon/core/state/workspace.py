"""A thread's working space: one island at a time."""

from typing import Annotated

from ..compiled.records import BY_REFERENCE, List, record
from ..compiled.team import Member
from .contacts import Finding, Footing, Seam
from .island import Constraints, Impacts, Members, Memory, Paths, Plan
from .problem import Problem, Visit
from .search import Search


@record
class Workspace:
    member: Member
    search: Search
    noted: List[int]  # what this thread has come across in a shared task, for the leader to deal with
    contact_ticks: int  # of the processor's clock, spent in the narrow phase
    island_ticks: int  # and on islands as a whole

    island: Members
    memories: List[Memory]
    plan: Plan
    findings: List[Finding]  # one for each of its pairs
    footings: List[Footing]  # likewise
    seams: List[Seam]  # likewise
    constraints: Constraints
    problem: Problem
    visits: List[Visit]
    paths: Paths
    impacts: Impacts
    solving: Annotated[Problem, BY_REFERENCE]  # the island's problem, or a cluster's
