"""Trees of pieces, and the walk through two of them, against a scan of every piece."""

from dataclasses import replace

import numpy as np
import pytest
from core_scenes import Z, pebble, sheet_mesh
from stage_tools import Stages, unit

from rigid_addon import solids
from rigid_addon.core import Body, Shape
from rigid_addon.core.compiled.lists import view

HILLS = Shape.from_mesh(*sheet_mesh(1, 9, lambda x, y: 0.08 * np.sin(7 * x) * np.cos(5 * y)))
RING, CUP = (Shape.from_mesh(m.vertices, m.triangles) for m in (solids.ring(0.15, 0.04), solids.cup(0.12, 0.2, 0.02)))
PEBBLE = pebble(np.random.default_rng(0), 0.3)


@pytest.mark.parametrize("shape", [HILLS, RING, CUP], ids=["hills", "ring", "cup"])
def test_a_tree_finds_the_pieces_that_a_scan_does(shape):
    random, stages = np.random.default_rng(0), Stages(Body(shape, passive=True))
    tree = view(stages.table("colliders")["tree"][:1])
    boxes = np.array([[*piece.min(axis=0), *piece.max(axis=0)] for piece in stages.own_pieces(0)])

    def walk(node, low, high):
        box, child = tree["box"][node], int(tree["child"][node])
        if (box[:3] > high).any() or (box[3:] < low).any():
            return []
        return [~child] if child < 0 else walk(child, low, high) + walk(child + 1, low, high)

    for _ in range(40):
        middle, half = boxes[random.integers(len(boxes)), :3], random.uniform(0, 0.1, 3)
        low, high = middle - half, middle + half
        scanned = np.flatnonzero(((boxes[:, :3] <= high) & (boxes[:, 3:] >= low)).all(axis=1))
        assert sorted(walk(0, low, high)) == scanned.tolist()


@pytest.mark.parametrize("seed", range(3))
def test_a_pair_s_front_holds_every_triangle_in_its_box_as_the_body_travels(seed):
    random = np.random.default_rng(seed)
    rock = Body(PEBBLE, (-0.3, 0, 0.3), random.normal(size=4), linear_velocity=(1, 0, 0))
    stages, fronts = Stages(Body(HILLS, passive=True), rock, gravity=9.81), set()
    tree = view(stages.table("colliders")["tree"][[stages.engine.bodies["collider"][0]]])

    def leaves(node):
        child = int(tree["child"][node])
        return [node] if child < 0 else leaves(child) + leaves(child + 1)

    for step in range(40):
        stages.engine.step(step / 60, 1 / 60)
        pairs = stages.table("pairs")
        for pair in (pairs[[index]] for index in np.flatnonzero(pairs["a"] >= 0)):
            (low, high), front = pair["front_box"].reshape(2, 3), view(pair["front"])["node"].tolist()
            meets = ((tree["box"][:, :3] <= high) & (tree["box"][:, 3:] >= low)).all(axis=1) & (tree["child"] < 0)
            held = [leaf for node in front for leaf in leaves(node)]
            assert len(set(held)) == len(held) and set(np.flatnonzero(meets)) <= set(held)
            fronts.add(tuple(front))
    assert len(fronts) > 2


def distance(one, other):
    """Between the hulls of two sets of points, by Wolfe's method for the point of least norm."""
    points = (other[:, None] - one).reshape(-1, 3)
    corners, weights = points[:1], np.ones(1)
    while (points @ (nearest := weights @ corners)).min() < nearest @ nearest - 1e-14:
        corners, weights = np.vstack([corners, points[(points @ nearest).argmin()]]), np.append(weights, 0)
        while True:
            shares = np.linalg.lstsq((corners[1:] - corners[0]).T, -corners[0], rcond=None)[0]
            wanted = np.array([1 - shares.sum(), *shares])
            if wanted.min() >= 0:
                break
            weights += (wanted - weights) * (weights / (weights - wanted))[wanted < 0].min()
            corners, weights = np.delete(corners, weights.argmin(), axis=0), np.delete(weights, weights.argmin())
        weights = wanted
    return np.linalg.norm(nearest)


def least_distance(ones, others):
    """Over every two pieces, but for those that the line between their middles already shows to be farther apart."""
    bounds = []
    for one in ones:
        for other in others:
            line = unit(other.mean(axis=0) - one.mean(axis=0))
            bounds.append(((other @ line).min() - (one @ line).max(), one, other))
    least = np.inf
    for bound, one, other in sorted(bounds, key=lambda row: row[0]):
        least = min(least, distance(one, other)) if bound < least else least
    return least


@pytest.mark.parametrize(
    ("lower", "upper"),
    [(HILLS, PEBBLE), (HILLS, RING), (CUP, PEBBLE), (CUP, RING), (RING, RING)],
    ids=["hills-pebble", "hills-ring", "cup-pebble", "cup-ring", "ring-ring"],
)
@pytest.mark.parametrize("seed", range(2))
def test_the_walk_finds_the_nearest_two_pieces(lower, upper, seed):
    random = np.random.default_rng(seed)
    bodies = Body(lower, passive=True), Body(upper, (*random.uniform(-0.05, 0.05, 2), 0.6), random.normal(size=4))
    stages, drop, gap = Stages(*bodies), 0.0, np.inf
    ones, others = ([stages.to_world(body, piece) for piece in stages.own_pieces(body)] for body in range(2))
    while gap > 6e-4:  # lowering it by less than the gap can never make them overlap
        drop += gap - 3e-4 if gap < np.inf else 0
        gap = least_distance(ones, [piece - drop * Z for piece in others])
    ((pair, manifolds),) = (
        Stages(bodies[0], replace(bodies[1], position=bodies[1].position - drop * Z)).contacts().values()
    )
    assert pair["gap"] == pytest.approx(gap, abs=1e-5)
    assert min(each["points"]["gap"][: each["count"]].min() for each in manifolds) == pytest.approx(gap, abs=1e-4)


@pytest.mark.parametrize("upper", [PEBBLE, RING], ids=["pebble", "ring"])
def test_a_walk_that_goes_on_from_the_last_finds_the_contacts_of_a_fresh_one(upper):
    ground = Body(HILLS, passive=True)
    body = Body(upper, (0.05, 0.1, 0.3), (1, 2, 3, 4), angular_velocity=(0, 8, 0))
    going, compared = Stages(ground, body, gravity=9.81), 0
    for step in range(40):
        going.engine.step(step / 60, 1 / 60)
        fresh = Stages(ground, body)
        fresh.engine.states[:] = going.engine.states
        if len(pairs := going.table("pairs")):
            pairs["searched_to"] = -np.inf  # or it might keep its points
        gaps = []
        for stages in going, fresh:
            stages.engine.let_glue_set(slice(None))  # which looks at every pair
            gaps.append([pair["gap"] for pair, manifolds in stages.contacts().values() if len(manifolds)])
        assert gaps[0] == pytest.approx(gaps[1], abs=1e-6)
        compared += len(gaps[0])
    assert compared > 10
