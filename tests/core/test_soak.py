"""Random scenes in a closed room, judged by what must hold of any scene. `KOMA_SOAK_SEEDS=500` runs more of them."""

import itertools
import os

import numpy as np
import pytest
from core_scenes import G, matrix
from manifold3d import Manifold, Mesh64

from rigid_addon import solids
from rigid_addon.core import Body, Joint, Shape, Track, World

FPS = 24
MAKERS = [  # of solids that fit in a sphere of radius r
    solids.rock,
    lambda random, r: solids.ball(r),
    lambda random, r: solids.box(*r * random.uniform(0.3, 1.15, 3)),
    lambda random, r: solids.box(1.5 * r, r, r * random.uniform(0.02, 0.1)),
    lambda random, r: solids.cylinder(r * random.uniform(0.2, 0.7), r * random.uniform(0.3, 1.4)),
    lambda random, r: solids.ring(0.75 * r, r * random.uniform(0.12, 0.25)),
    lambda random, r: solids.cup(0.65 * r, 1.4 * r, 0.1 * r).shifted((0, 0, -0.7 * r)),
]


class Room:
    """Bodies thrown from a lattice. Some are jointed or glued, and a paddle may stir them at first."""

    def __init__(self, seed):
        random, self.world, self.solids = np.random.default_rng(seed), World(), []
        self.radius, side = 10 ** random.uniform(-2.5, 0), random.integers(2, 4)
        cell = 2.1 * self.radius
        self.half, self.swing_time = cell * (side / 2 + 1), np.sqrt(side * cell / G)
        self.damping = 0.5 / self.swing_time if seed % 4 == 2 else 0  # or what hangs from a joint would spin for ever
        kinds = [MAKERS[i](random, self.radius * random.uniform(0.4, 1)) for i in random.integers(len(MAKERS), size=3)]
        for place in cell * (np.array(list(itertools.product(range(side), repeat=3))) - (side - 1) / 2):
            self._throw(random, kinds[random.integers(3)], place, is_glued=seed % 4 == 1 and random.random() < 0.3)
            if seed % 4 == 2 and len(self.solids) % side == 0:
                self._join_last_two(str(random.choice(["BALL", "HINGE", "FIXED", "ROPE"])))
        self.count, self.stirred_until = len(self.solids), round(FPS * (0.5 + 6 * self.swing_time)) * (seed % 4 == 3)
        if self.stirred_until:
            path = [(-cell / 2, 0, -self.half - cell), (-cell / 2, 0, -self.half), (cell / 2, 0, -self.half)]
            track = Track(np.linspace(0, self.stirred_until, 3), path, [(1, 0, 0, 0)] * 3)
            self._add(solids.cube(cell), track=track, passive=True)
        for way in np.vstack([np.eye(3), -np.eye(3)]):
            self._add(
                solids.box(*np.where(way, cell, 3 * self.half)), position=way * (self.half + cell / 2), passive=True
            )

    def _add(self, solid, **settings):
        self.solids.append(solid)
        self.world.add(Body(Shape.from_mesh(solid.vertices, solid.triangles), **settings))

    def _throw(self, random, solid, place, is_glued):
        settings = {
            "rotation": random.normal(size=4),
            "linear_velocity": random.normal(size=3) * np.sqrt(G * self.radius),
            "density": 10 ** random.uniform(2, 4.3),
            "friction": random.uniform(0.3, 1.2),
            "restitution": random.choice([0, 0.3, 0.7]),
            "rolling_friction": 0.05,
            "linear_damping": self.damping,
            "angular_damping": self.damping,
        }
        if not is_glued:
            self._add(solid, position=place, **settings)
            return
        glue = settings["density"] * G * self.radius * 10 ** random.uniform(0, 3)
        for along in (-0.5, 0, 0.5):
            offset = matrix(settings["rotation"]) @ (along * self.radius, 0, 0)
            self._add(solids.cube(self.radius / 2), position=place + offset, glue=glue, **settings)

    def _join_last_two(self, kind):
        a, b = self.world.bodies[-2:]
        middle = (np.array(a.position) + b.position) / 2
        ends = {"position": a.position, "position_b": b.position} if kind == "ROPE" else {"position": middle}
        self.world.add(Joint(kind, a, b, collide=True, **ends))

    def deepest_overlap(self, motion):
        """The mean thickness of what two meshes share at the end."""
        placed = [
            Manifold(Mesh64(solid.vertices @ matrix(q).T + x, solid.triangles.astype(np.uint64)))
            for solid, q, x in zip(self.solids, motion.rotations[-1], motion.positions[-1])
        ]
        shared = [placed[a] ^ other for a in range(self.count) for other in placed[a + 1 :]]
        return max((2 * part.volume() / part.surface_area() for part in shared if part.volume() > 0), default=0)


@pytest.mark.parametrize("seed", range(int(os.environ.get("KOMA_SOAK_SEEDS", "24"))))
def test_a_random_scene_stays_in_its_room_gains_no_energy_and_ends_apart_and_at_rest(seed):
    room = Room(seed)
    motion = room.world.simulate(room.stirred_until + round(FPS * (4 + 25 * room.swing_time)), FPS)
    energy = motion.energy[room.stirred_until + 1 :]
    assert len(motion.overlaps) == len(motion.failed) == 0
    assert abs(motion.positions[:, : room.count]).max() < room.half
    assert (energy - np.minimum.accumulate(energy)).max() < 0.01 * motion.masses.sum() * G * room.half
    assert room.deepest_overlap(motion) < 0.01 * room.radius
    assert motion.at_rest[-1].all()
