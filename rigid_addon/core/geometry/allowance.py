"""How much work cutting up a solid may take.

Work is counted, never timed, so a mesh gets the same pieces on every machine. The prices were fitted so that a unit
is about a microsecond of one 2.6 GHz core.
"""

from dataclasses import dataclass

PER_TRIANGLE = 160
FEWEST_TRIANGLES = 5000  # a smaller mesh is allowed as much as one of this many
MOST = 12e6  # for any mesh, of which reading and thinning it take their part first
READING = 6  # for each triangle


@dataclass
class Allowance:
    total: float
    spent: float = 0.0

    @classmethod
    def for_mesh(cls, triangles: int) -> "Allowance":
        return cls(max(min(PER_TRIANGLE * triangles, MOST - READING * triangles), PER_TRIANGLE * FEWEST_TRIANGLES))

    @property
    def share_spent(self) -> float:
        return self.spent / self.total

    def buys_tree(self, triangles: int, most_share: float) -> bool:
        """Pays for a box tree, unless that would leave less than as much again below a share of the total."""
        price = 3 * triangles
        if self.spent + 2 * price > most_share * self.total:
            return False
        self.spent += price
        return True

    def pay_for_hull(self, points: int, faces: int) -> None:
        self.spent += 10 + 0.05 * points + 0.7 * faces

    def pay_for_probes(self, visits: int) -> None:
        self.spent += 5 + 0.028 * visits

    def pay_for_burial(self, visits: int) -> None:
        self.spent += 5 + 0.004 * visits

    def pay_for_cut(self, triangles: int) -> None:
        self.spent += 100 + 0.75 * triangles

    def pay_for_trials(self, planes: int, points: int) -> None:
        self.spent += 40 + planes * (10 + 0.35 * points)

    def pay_for_search(self, pieces: int) -> None:
        self.spent += 60 + 0.012 * pieces
