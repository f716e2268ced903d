"""Throws a die a few hundred times on worker processes, without Blender, and counts the faces.

A seed fixes a throw, so any of them can be run again. A worker makes the world, and sends back only the face.
For a Dask cluster, give `run_batch` a client's `get_executor()` in place of the pool.
"""

import argparse
import multiprocessing
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np

from rigid_addon import solids
from rigid_addon.core import Body, Settled, Shape, World, compile_kernels, quaternions, run_batch

# The outward direction of faces 1 to 6.
FACES = np.array([(0, 0, 1), (0, -1, 0), (1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, 0, -1)], float)


def throw(seed: int, die: Shape, table: Shape) -> World:
    random = np.random.default_rng(seed)
    rotation, spin = random.normal(size=4), random.normal(scale=20, size=3)
    start = {"linear_velocity": (0.5, 0, 0), "angular_velocity": spin}
    world = World()
    world.add(Body(die, (0, 0, 0.1), rotation / np.linalg.norm(rotation), restitution=0.4, **start))
    world.add(Body(table, (0, 0, -0.05), passive=True))
    return world


def top_face(result: Settled) -> int:
    return 1 + int(quaternions.rotate(result.rotations[0], FACES)[:, 2].argmax())


def face_at_rest(world: World) -> int | None:
    result = world.settle()
    return None if len(result.unsettled) else top_face(result)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("throws", type=int, nargs="?", default=300)
    throws = parser.parse_args().throws
    die, table = (
        Shape.from_mesh(solid.vertices, solid.triangles) for solid in (solids.cube(0.016), solids.box(4, 4, 0.1))
    )
    compile_kernels()  # once, here, so that the workers find the compiled code on disk
    counts: Counter[int] = Counter()
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        faces = run_batch(range(throws), face_at_rest, pool, make=partial(throw, die=die, table=table))
        for seed, face in enumerate(faces):
            if isinstance(face, Exception):
                print(f"Throw {seed} failed: {face!r}", file=sys.stderr)
            elif face:
                counts[face] += 1
    for face in range(1, 7):
        print(f"{face}: {counts[face]}")
    print(f"{counts.total()} of {throws} throws came to rest")


if __name__ == "__main__":
    main()
