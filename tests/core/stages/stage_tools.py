"""Runs the engine's stages one at a time, and reads what they leave. Nothing is compiled for these tests."""

import numpy as np
from core_scenes import matrix, world_of

from rigid_addon.core.collision.broad_phase import find_pairs
from rigid_addon.core.collision.mid_phase import find_near_pairs
from rigid_addon.core.compiled.lists import view
from rigid_addon.core.pipeline.preparation import prepare_bodies
from rigid_addon.core.run.driver import Driver
from rigid_addon.core.state.shapes import CYLINDER, HULL, TRIANGLE

STEP = 1 / 60


class Stages:
    """A world's engine, once it has looked for the contacts that the world begins with."""

    def __init__(self, *items, gravity=0):
        self.engine = Driver(world_of(*items, gravity=gravity)._setup(24)).engine
        self.scene, self.steps = self.engine._scene, 0

    def table(self, *names):
        field = self.scene
        for name in names:
            field = field[name]
        return view(field)

    def run(self, *stages):
        for stage in stages:
            self.engine._run(stage)

    def step(self, count=1):
        for _ in range(count):
            self.engine.step(self.steps * STEP, STEP)
            self.steps += 1

    def put_to_sleep(self):
        self.step(40)
        assert not self.engine.awake().any()

    def largest_workspace(self):
        """That of the thread which has had the most contacts."""
        workspaces = self.table("workspaces")
        return workspaces[workspaces["problem"]["edges"]["capacity"].argmax()]

    def look_ahead(self, seconds):
        """The stages that find the near pairs for a step of this length."""
        self.scene["step"] = seconds
        self.run(prepare_bodies, find_pairs, find_near_pairs)

    def link_rows(self):
        lists = self.table("broad_phase", "neighbours")["links"]
        return np.concatenate([view(lists[body : body + 1]) for body in range(len(lists))])

    def links(self, near=False):
        """The broad phase's pairs of bodies, or the mid phase's."""
        links = self.link_rows()
        chosen = links[links["pair" if near else "a"] >= 0]
        return sorted((min(a, b), max(a, b)) for a, b in chosen[["a", "b"]].tolist())

    def contacts(self):
        """For each near pair of bodies, the larger first: its row, and the rows of its manifolds."""
        pairs = self.table("pairs")
        return {
            (int(pairs["a"][index]), int(pairs["b"][index])): (
                pairs[index].copy(),  # a view would not outlive the engine
                view(pairs["manifolds"][index : index + 1]).copy(),
            )
            for index in np.flatnonzero(pairs["a"] >= 0)
        }

    def to_world(self, body, points):
        state = self.engine.states[body]
        return points @ matrix(state["rotation"]).T + state["position"]

    def collider(self, body):
        return self.table("colliders")[self.engine.bodies["collider"][body]]

    def own_pieces(self, body):
        """The vertices of each of a body's hulls or triangles, in its own frame."""
        collider, vertices = self.collider(body), self.table("vertices")
        span = slice(collider["first_piece"], collider["first_piece"] + collider["piece_count"])
        if collider["kind"] == TRIANGLE:
            return list(vertices[self.table("triangles")["vertices"][span]])
        return [vertices[first : first + count] for first, count, *_ in self.table("hulls")[span].tolist()]

    def support(self, body, directions):
        """The points of a convex body that lie farthest along unit directions, all in the world."""
        collider, own = self.collider(body), directions @ matrix(self.engine.states["rotation"][body])
        if collider["kind"] == HULL:
            (vertices,) = self.own_pieces(body)
            return self.to_world(body, vertices[(own @ vertices.T).argmax(axis=-1)])
        outward = unit(own * (1, 1, 0) + 1e-30) if collider["kind"] == CYLINDER else own
        return self.to_world(body, np.sign(own) * (0, 0, collider["half_height"]) + collider["round_radius"] * outward)

    def reach(self, body, directions):
        return (self.support(body, directions) * directions).sum(axis=-1)


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def greatest(function, random):
    """Of a function of unit directions with one peak, by sampling ever closer round the best so far."""
    best = np.zeros(3)
    for width in 0.7 ** np.arange(45):
        trials = unit(best + width * random.normal(size=(300, 3)) * (np.arange(300) >= best.any())[:, None])
        best = trials[function(trials).argmax()]
    return function(best[None])[0]
