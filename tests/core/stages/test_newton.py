"""The sparse factor and Newton's method, against dense algebra on random problems."""

import numpy as np
import pytest
from core_scenes import ball
from stage_tools import Stages

from rigid_addon.core import Body
from rigid_addon.core.compiled.lists import lend
from rigid_addon.core.compiled.records import dtype_of
from rigid_addon.core.solver.newton import minimise
from rigid_addon.core.state.newton import Cone, Row
from rigid_addon.core.state.problem import Inertia

COUNT = 25  # bodies; the slot after them stands for the ground


def couplings(random, kind, number):
    table = np.zeros(number, dtype_of(kind))
    table["a"], table["b"] = np.array([random.choice(COUNT + 1, 2, replace=False) for _ in table] or np.zeros((0, 2))).T
    table["gain"], table["base"] = 10 ** random.uniform(0, 3, number), random.normal(size=table["base"].shape)
    return table


class Problem:
    """M (v - v*) = Jᵀ λ, where λ is base - gain × J v, cut to its bounds."""

    def __init__(self, seed, rows, cones=0):
        random = np.random.default_rng(seed)
        self.free = np.vstack([random.normal(size=(COUNT, 6)), np.zeros(6)])
        self.inertias, self.mass = np.zeros(COUNT + 1, dtype_of(Inertia)), np.zeros((6 * COUNT, 6 * COUNT))
        for slot in range(COUNT):
            mass, root = 10 ** random.uniform(-1, 1), random.normal(size=(3, 6))
            tensor, at = mass * root @ root.T, 6 * slot
            self.inertias[slot] = mass, tensor.ravel(), 1 / mass, np.linalg.inv(tensor).ravel(), 1
            self.mass[at : at + 3, at : at + 3], self.mass[at + 3 : at + 6, at + 3 : at + 6] = mass * np.eye(3), tensor
        self.rows, self.cones = couplings(random, Row, rows), couplings(random, Cone, cones)
        self.rows["along_a"], self.rows["along_b"] = random.normal(size=(2, rows, 6))
        self.rows["least"], self.rows["most"], self.rows["lever"] = -np.inf, np.inf, 1
        for name in "linear", "angular_a", "angular_b":
            self.cones[name] = random.normal(size=(cones, 9))
        self.cones["bound"] = 10 ** random.uniform(-1, 1.5, cones)

    def jacobians(self):
        """Of the rows, (rows, 6 COUNT), and of the cones, (cones, 3, 6 COUNT)."""
        of_rows, of_cones = np.zeros((len(self.rows), COUNT + 1, 6)), np.zeros((len(self.cones), 3, COUNT + 1, 6))
        for dense, row in zip(of_rows, self.rows):
            dense[row["a"]], dense[row["b"]] = -row["along_a"], row["along_b"]
        for dense, cone in zip(of_cones, self.cones):
            linear, on_a, on_b = (cone[name].reshape(3, 3) for name in ("linear", "angular_a", "angular_b"))
            dense[:, cone["a"]], dense[:, cone["b"]] = -np.hstack([linear, on_a]), np.hstack([linear, on_b])
        return of_rows[:, :COUNT].reshape(-1, 6 * COUNT), of_cones[:, :, :COUNT].reshape(-1, 3, 6 * COUNT)

    def solve(self, iterations):
        stages, velocities = Stages(Body(ball(1))), self.free.copy()
        workspace = stages.table("workspaces")[:1]
        problem, newton = workspace["problem"], workspace["problem"]["whole"]
        workspace["solving"], problem["newton"] = problem.ctypes.data, newton.ctypes.data
        problem["count"], newton["accuracy"], newton["most_iterations"] = COUNT, 1e-11, iterations
        tables = {"bodies": np.arange(COUNT, dtype=np.int64), "rows": self.rows, "cones": self.cones}
        tables |= {name: np.zeros((COUNT + 1, 6)) for name in ("momenta", "imbalances", "steps")}
        tables["loads"] = np.zeros(COUNT + 1)
        for name, table in tables.items():
            lend(newton[name], table)
        lend(problem["velocities"], velocities)
        lend(problem["inertias"], self.inertias)
        stages.run(minimise)
        return velocities[:COUNT].ravel()


@pytest.mark.parametrize("rows", [10, 40, 300], ids=["loose", "sparse", "nearly full"])
@pytest.mark.parametrize("seed", range(3))
def test_without_bounds_one_factorisation_gives_the_dense_solution(seed, rows):
    problem = Problem(seed, rows)
    jacobian, gain, base = problem.jacobians()[0], problem.rows["gain"], problem.rows["base"]
    momentum = problem.mass @ problem.free[:COUNT].ravel() + base @ jacobian
    expected = np.linalg.solve(problem.mass + jacobian.T * gain @ jacobian, momentum)
    assert problem.solve(iterations=1) == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize("seed", range(6))
def test_with_bounds_and_cones_the_impulses_balance_the_change_of_momentum(seed):
    """That is where a strictly convex function is least, so no other velocities do."""
    problem = Problem(seed, 80, 20)
    rows, cones, (of_rows, of_cones) = problem.rows, problem.cones, problem.jacobians()
    rows["least"][:60], rows["most"][40:] = 0, 0.5
    velocities = problem.solve(iterations=100)
    pushes = np.clip(rows["base"] - rows["gain"] * (of_rows @ velocities), rows["least"], rows["most"])
    trials = cones["base"] - cones["gain"][:, None] * (of_cones @ velocities)
    kept = np.minimum(cones["bound"] / np.linalg.norm(trials, axis=1), 1)
    impulses = pushes @ of_rows + np.einsum("ci,cij->j", trials * kept[:, None], of_cones)
    assert problem.mass @ (velocities - problem.free[:COUNT].ravel()) == pytest.approx(impulses, abs=1e-6)
    assert 0 < np.mean(pushes == 0) < 1 and 0 < np.mean(kept < 1) < 1, "some are at their bounds, and some are not"
