"""Times the longest wait that Bake, Settle and Clear give a window, and prints Markdown.

    uv run --python 3.13 scripts/waiting.py [BODIES ...] [--frames 250]

Each job runs in the slices that a button gives it, and after each slice the dependency graph is updated, as a window
does before it draws. Times are the main thread's CPU seconds. The bodies spin in free fall, so every channel has a key
at every frame. A small bake comes first and pays for loading.
"""

import argparse
from collections.abc import Callable
from time import thread_time
from typing import Any

import bpy
from bpy.types import Scene
from comparison import report

import rigid_addon
from rigid_addon import solids
from rigid_addon.blender import baking
from rigid_addon.blender.jobs import Job, finish, take_slice
from rigid_addon.blender.operators.simulating import clear

ROW = 70  # bodies


def falling_cubes(count: int, frames: int, is_shared: bool) -> Scene:
    bpy.ops.wm.read_homefile(use_empty=True)
    scene = bpy.context.scene
    scene.frame_end = frames
    for index in range(count):
        if index == 0 or not is_shared:
            cube, mesh = solids.cube(0.2 + index * 1e-5), bpy.data.meshes.new(f"Cube {index:05}")
            mesh.from_pydata(cube.vertices.tolist(), [], cube.faces.tolist())
        obj = bpy.data.objects.new(f"Cube {index:05}", mesh)
        obj.location, obj.koma.role = (3 * (index % ROW), 3 * (index // ROW), 0), "ACTIVE"
        obj.koma.linear_velocity, obj.koma.angular_velocity = (1, 2, 3), (0.3, 0.2, 0.5)
        scene.collection.objects.link(obj)
    bpy.context.view_layer.update()
    return scene


def waits(job: Job[Any]) -> list[str]:
    slices, updates, has_ended = [], [], False
    while not has_ended:
        began = thread_time()
        try:
            take_slice(job)
        except StopIteration:
            has_ended = True
        slices.append(thread_time() - began)
        bpy.context.view_layer.update()
        updates.append(thread_time() - began - slices[-1])
    return [f"{seconds:.2f}" for seconds in (max(slices), max(updates), sum(slices) + sum(updates))]


def measure(count: int, frames: int, is_shared: bool) -> list[list[str]]:
    scene = falling_cubes(count, frames, is_shared)
    jobs: dict[str, Callable[[Scene], Job[Any]]] = {"Bake": baking.bake, "Bake again": baking.bake, "Clear": clear}
    found = {name: waits(start(scene)) for name, start in jobs.items()}
    finish(baking.bake(scene))
    found["Settle, after a bake"] = waits(baking.settle(scene, 1.0))
    return [[f"{count:,}", "one" if is_shared else "one each", name, *row] for name, row in found.items()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("bodies", nargs="*", type=int, default=[1000, 5000], metavar="BODIES")
    parser.add_argument("--frames", type=int, default=250)
    options = parser.parse_args()
    rigid_addon.register()
    try:
        measure(2, options.frames, is_shared=True)
        rows = [row for n in options.bodies for shared in (True, False) for row in measure(n, options.frames, shared)]
    finally:
        rigid_addon.unregister()
    print(report.machine(["bpy"]))
    print(report.table(["Bodies", "Meshes", "Job", "Longest slice, s", "Longest update, s", "In all, s"], rows))


if __name__ == "__main__":
    main()
